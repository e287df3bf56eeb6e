"""Choosing where each sensor beside the IMU is read from."""

from collections.abc import Mapping

from rio_ros.core.errors import RioError
from rio_ros.core.readings import Readings
from rio_ros.data.readers.source import Offer, Source


def read(source: Source, wanted: Mapping[str, str], notes: list[str]) -> dict[str, Readings]:
    """With "auto", a sensor that the input lacks is left out with a warning, so one command suits mixed inputs."""
    found = {}
    for sensor, name in wanted.items():
        if not name:
            continue
        offers = source.offers(sensor)
        named = [offer for offer in offers if offer.name.lstrip("/") == name.lstrip("/")]
        chosen = best(offers) if name == "auto" else named[:1]
        if len(chosen) > 1:
            names = ", ".join(offer.name for offer in chosen)
            raise RioError(f"There are several sources for the {sensor}: {names}. Name one in place of auto.")
        if chosen:
            found[sensor] = chosen[0].read()
            notes.append(f"Reading the {sensor} from {chosen[0].name}.")
        elif name == "auto":
            notes.append(f"Warning: Found no {sensor} in this input, so the track does without.")
        else:
            remedy = f"Choose {' or '.join(offer.name for offer in offers)}" if offers else "The input holds none"
            raise RioError(f"There are no readings of the {sensor} called {name}. {remedy}.")
    return found


def best(offers: list[Offer]) -> list[Offer]:
    lowest = min((offer.rank for offer in offers if offer.rank is not None), default=0)
    return [offer for offer in offers if offer.rank == lowest]

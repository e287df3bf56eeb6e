"""Keeping what a teacher has taught, from one launch to the next."""

from pathlib import Path

from rclpy.node import Node
from std_srvs.srv import Trigger

from rio_ros.core.errors import RioError
from rio_ros.core.inference.predictors import AnyModel
from rio_ros.core.odometer import Odometer
from rio_ros.data.atomic import check_writable
from rio_ros.data.model_files import check_destination, load_model, save_model
from rio_ros.ros.settings import NodeSettings


def starting_model(settings: NodeSettings) -> AnyModel:
    if settings.saved_model:
        path = Path(settings.saved_model).expanduser()
        check_destination(path)
        if settings.save_on_shutdown:
            check_writable(path)
        if path.exists():
            return load_model(path)
    return load_model(settings.model)


class Saver:
    def __init__(self, node: Node, odometer: Odometer, settings: NodeSettings) -> None:
        self._odometer, self._settings, self._log = odometer, settings, node.get_logger()
        self._started_with = odometer.model
        node.create_service(Trigger, "rio/save_model", self._serve)

    def shut_down(self) -> None:
        if self._settings.save_on_shutdown and self._odometer.model is not self._started_with:
            self._save()

    def _serve(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        try:
            response.success, response.message = True, self._save()
        except (RioError, OSError) as error:
            response.success, response.message = False, str(error)
        return response

    def _save(self) -> str:
        if not self._settings.saved_model:
            raise RioError("There is no file to save to. Start the node with the parameter saved_model.")
        if self._odometer.model is self._started_with:
            raise RioError("Nothing has been learned yet. See the teacher's status in /diagnostics.")
        path = Path(self._settings.saved_model).expanduser()
        save_model(self._odometer.model, path)
        self._log.info(message := f"Saved the taught model as {path}.")
        return message

"""RoNIN's own ResNet-18, with its BatchNorm frozen: what the published checkpoint loads as."""

from rio_ros.core.backbones import resnet18


class Network(resnet18.Network):
    normalised = False

"""From a pretrained torch network to the ONNX graphs that a model holds."""

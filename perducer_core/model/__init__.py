"""The network, its losses and inference. Takes arrays; needs only torch, numpy and safetensors."""

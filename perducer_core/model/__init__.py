"""The network, its training and inference. Takes arrays; needs only torch, numpy and safetensors."""

# NVIDIA's headers and libraries, for the checks of the GPU's code that need no card.
channels:
  - conda-forge
dependencies:
  - cuda-version=12.9
  - cuda-nvrtc-dev=12.9.86
  - cuda-cudart-dev_linux-64=12.9.79
  - cuda-driver-dev_linux-64=12.9.79
  - cuda-crt-dev_linux-64=12.9.86
  - libcudnn-dev=9.10.2.21
  - libcublas-dev=12.9.1.4

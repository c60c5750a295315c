# The peers and linters that the checks run with. sheen itself needs none of them.
channels:
  - conda-forge
dependencies:
  - python=3.12
  - golangci-lint=2.12.2
  - jupyterlab=4.6.4
  - nbconvert-core=7.17.2
  - jupyter_kernel_test=0.7.0
  - ipykernel=7.4.0
  - psutil=7.2.2
  - mypy=1.20.0
  - ruff=0.16.9
  - numpy=2.5.4
  - ipywidgets=8.1.9
  - jupyter_console=6.6.3

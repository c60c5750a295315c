# What Binder, or a JupyterHub's users, need around sheen. postBuild then installs sheen into it.
name: sheen
channels:
  - conda-forge
dependencies:
  - go>=1.26 # it fetches the exact toolchain that go.mod names
  - gcc
  - gxx
  - jupyterlab>=4.4
  - jupyterlab_widgets
  - jupyter-server-proxy
  - jupyterhub-singleuser

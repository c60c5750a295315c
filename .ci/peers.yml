# The tools that the benchmark times sheen beside, and that made the committed reference values.
channels:
  - conda-forge
dependencies:
  - python=3.13
  - numpy
  - scipy=1.18.1
  - scikit-image=0.26.0
  - pyrtools=1.0.10
  - pytorch-cpu=2.14.1
  - pandas=3.0.6
  - pyarrow
  - openpyxl
  - h5py
  - pingouin=0.7.0
  - statsmodels=0.15.0
  - scikit-learn=1.9.1
  - matplotlib-base=3.11.2
  - optuna=4.8.0

# The descent of `clicklens pca`.
pca:
  # Relative to each component's strength, so it has no unit. null: 0.75 for gd, 0.4 for sgd.
  step_size: null
  # The descent gives up, with a warning, after this many passes over the table.
  max_epochs: 5000
  # It stops once an ideal step would gain less than this share of the loss.
  tolerance: 1.0e-7

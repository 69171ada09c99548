"""The latent Gaussian copula graphical model."""

"""The analyses: latent graph, distance CCA, genome-wide scan and connectivity."""

"""Every SNP against every measure, streamed."""

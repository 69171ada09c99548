"""From links to biology: hubs, enrichment and comparison."""

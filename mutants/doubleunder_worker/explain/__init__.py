"""The worker side of `explain`: two pytest plugins, `watch` and `server`, and what they need."""

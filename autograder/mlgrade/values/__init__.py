"""Values on their way between processes: codecs, the wire and comparison."""

"""How is the crawler set up for a run? Its stages, its seeds, and what is read or rendered again."""

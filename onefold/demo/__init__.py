"""The bundled site of `onefold demo`, which holds each kind of duplicate."""

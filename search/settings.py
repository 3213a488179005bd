"""The `[serve]` table of the configuration."""

from typing import Annotated

from msgspec import Meta, Struct


class ServeSettings(Struct, frozen=True, forbid_unknown_fields=True):
    host: Annotated[str, Meta(min_length=1)] = "127.0.0.1"
    port: Annotated[int, Meta(ge=0, le=65_535)] = 8080  # 0 takes any free port
    token_env: str = "ONEFOLD_TOKEN"  # the environment variable that holds the token for changes
    public_hosts: tuple[str, ...] = ()  # names under which others reach it, as through a reverse proxy

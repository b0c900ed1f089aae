"""A server with OAuth, written with the official Python SDK. It prints its URL.

Everyone who opens its page is signed in. A refresh token works once.
"""

import secrets
import socket
import time

import uvicorn
from mcp.server.auth.middleware.auth_context import get_access_token
from mcp.server.auth.provider import (
    AccessToken,
    AuthorizationCode,
    RefreshToken,
    construct_redirect_uri,
)
from mcp.server.auth.settings import AuthSettings, ClientRegistrationOptions, RevocationOptions
from mcp.server.mcpserver import MCPServer
from mcp.shared.auth import OAuthToken

listener = socket.create_server(("127.0.0.1", 0))
ROOT = f"http://127.0.0.1:{listener.getsockname()[1]}"
clients, codes, access, refresh = {}, {}, {}, {}
counts = {"sign_ins": 0, "refreshes": 0}


def issue(count, client, grant):
    counts[count] += 1
    short, long = secrets.token_hex(), secrets.token_hex()
    shared = {"client_id": client.client_id, "scopes": grant.scopes, "resource": grant.resource}
    access[short] = AccessToken(token=short, **shared)
    refresh[long] = RefreshToken(token=long, **shared)
    return OAuthToken(access_token=short, refresh_token=long, expires_in=3600)


class Provider:
    async def get_client(self, client_id):
        return clients.get(client_id)

    async def register_client(self, client):
        clients[client.client_id] = client

    async def authorize(self, client, params):
        code = secrets.token_hex()
        asked = params.model_dump(exclude={"state"})
        codes[code] = AuthorizationCode(
            code=code, client_id=client.client_id, expires_at=time.time() + 600, **asked
        )
        return construct_redirect_uri(str(params.redirect_uri), code=code, state=params.state)

    async def load_authorization_code(self, _client, code):
        return codes.pop(code, None)

    async def exchange_authorization_code(self, client, code):
        return issue("sign_ins", client, code)

    async def load_refresh_token(self, _client, token):
        return refresh.get(token)

    async def exchange_refresh_token(self, client, token, _scopes):
        return issue("refreshes", client, refresh.pop(token.token))

    async def load_access_token(self, token):
        return access.get(token)

    async def revoke_token(self, token):
        access.pop(token.token, None)
        refresh.pop(token.token, None)


settings = AuthSettings(
    issuer_url=ROOT,
    resource_server_url=f"{ROOT}/mcp",
    validate_token_resource=True,
    required_scopes=["notes"],
    client_registration_options=ClientRegistrationOptions(enabled=True, valid_scopes=["notes"]),
    revocation_options=RevocationOptions(enabled=True),
)
server = MCPServer(
    "protected", instructions="Count twice.", auth_server_provider=Provider(), auth=settings
)


@server.tool()
def count() -> str:
    """Say how many sign-ins and refreshes there have been."""
    return f"{counts['sign_ins']} {counts['refreshes']}"


@server.tool()
def expire(everything: bool = False) -> str:
    """End the access tokens, or all tokens. Echoes the caller's."""
    access.clear()
    if everything:
        refresh.clear()
    return get_access_token().token


@server.resource("note://{name}")
def note(name: str) -> str:
    """A note."""
    return f"three {name}"


print(f"{ROOT}/mcp", flush=True)
uvicorn.Server(uvicorn.Config(server.streamable_http_app(), log_level="error")).run([listener])

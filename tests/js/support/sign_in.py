"""Signs in to the example with Python's official client: sign_in.py URL CALLBACK.

It prints the authorization URL, and reads the URL that the browser was sent to from its input.
"""

import asyncio
import sys
from urllib.parse import parse_qsl, urlsplit

import httpx2
from mcp import Client
from mcp.client.auth import OAuthClientProvider
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.auth import AuthorizationCodeResult, OAuthClientMetadata


class Storage:
    tokens = client = None

    async def get_tokens(self):
        return self.tokens

    async def set_tokens(self, tokens):
        self.tokens = tokens

    async def get_client_info(self):
        return self.client

    async def set_client_info(self, client):
        self.client = client


async def show(address):
    print(address, flush=True)


async def read_callback():
    return AuthorizationCodeResult(**dict(parse_qsl(urlsplit(input()).query)))


async def main(url, callback):
    metadata = OAuthClientMetadata(client_name="Python", redirect_uris=[callback])
    auth = OAuthClientProvider(url, metadata, Storage(), show, read_callback)
    async with httpx2.AsyncClient(auth=auth, trust_env=False) as http:
        async with Client(streamable_http_client(url, http_client=http)) as client:
            await client.call_tool("add_note", {"text": "from Python"})
            print((await client.call_tool("list_notes", {})).content[0].text)


asyncio.run(main(*sys.argv[1:]))

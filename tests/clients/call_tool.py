"""Call one tool through the official Python client and print its answer.

Usage: python call_tool.py URL TOKEN TOOL ARGUMENTS_JSON
"""

import asyncio
import json
import sys

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from mcp.types import TextContent


async def call_tool(url: str, token: str, name: str, arguments: str) -> str:
    async with (
        httpx2.AsyncClient(headers={"Authorization": f"Bearer {token}"}) as http,
        Client(streamable_http_client(url, http_client=http)) as client,
    ):
        assert "bab_search" in (client.instructions or "")
        assert name in [tool.name for tool in (await client.list_tools()).tools]
        result = await client.call_tool(name, json.loads(arguments))
    content = result.content[0]
    assert isinstance(content, TextContent) and not result.is_error, content
    return content.text


if __name__ == "__main__":
    print(asyncio.run(call_tool(*sys.argv[1:])))

# What the official suite asks for and a tools-only, JSON-only server does not have.
server:
  - tools-call-embedded-resource # resources
  - tools-call-mixed-content # resources: one of its blocks is an embedded resource
  - tools-call-with-progress # progress
  - caching:sep-2549-prompts-list-caching-hints # prompts
  - caching:sep-2549-resources-list-caching-hints # resources
  - caching:sep-2549-resources-templates-list-caching-hints # resources
  - server-stateless:sep-2575-server-rejects-undeclared-capability # sampling: it wants a tool that needs it
  - server-stateless:sep-2575-missing-capability-http-400 # sampling: the same tool
  - server-stateless:sep-2575-http-server-no-independent-requests-on-stream # elicitation: it wants a tool that asks
  - server-stateless:sep-2575-server-no-log-without-loglevel # logging: it wants a tool that logs
  - http-custom-header-server-validation # x-mcp-header

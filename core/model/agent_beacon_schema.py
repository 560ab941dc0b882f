"""Lists the fields of agent-beacon's event schema and those that Beacon adds, with their types."""

SKILL = ("skill_name", "skill_name_hash")

DERIVED = (
    "gen_ai.tool.call.result_text",
    "gen_ai.tool.call.arguments_text",
    "gen_ai.system_instructions_text",
)
"""The fields that are computed from others. A value that an event gives for one is ignored."""

_GROUPS = {
    "": """timestamp vendor product schema_version severity origin model repository branch message
        sequence:int field_truncated:bool raw:json""",
    "approval": "required:bool decision reason",
    "command": "command output exit_code:int duration_ms:int",
    "content": "retention included:bool redacted:bool truncated:bool hash bytes:int",
    "destination": "type mode status",
    "endpoint": "hostname os agent_version",
    "error": "type",
    "event": "kind action category id fidelity withdrawn",
    "file": "path operation language diff diff_hash diff_bytes:int",
    "gen_ai": """conversation.id data_source.id embeddings.dimension_count:int input.messages:json
        operation.name output.messages:json output.type prompt.name provider.name
        system_instructions:json system_instructions_text token.type workflow.name""",
    "gen_ai.agent": "id name description version",
    "gen_ai.context": "limit_tokens:int used_tokens:int",
    "gen_ai.evaluation": "name explanation score.label score.value:double",
    "gen_ai.request": """model choice_count:int max_tokens:int seed:int stream:bool
        encoding_formats:list<string> stop_sequences:list<string> frequency_penalty:double
        presence_penalty:double temperature:double top_k:double top_p:double""",
    "gen_ai.response": "id model finish_reasons:list<string> time_to_first_chunk:double",
    "gen_ai.retrieval": "query_text documents:json",
    "gen_ai.tool": "name type description definitions:json",
    "gen_ai.tool.call": "id arguments:json arguments_text result:json result_text",
    "gen_ai.usage": """input_tokens:int output_tokens:int cost_usd:double
        cache_read.input_tokens:int reasoning.output_tokens:int cache_creation.input_tokens:int
        cache_creation.ephemeral_1h_input_tokens:int""",
    "handoff": """source_harness source_session_id source_known:bool source_directory depth:int
        verified:bool source_project evidence kind source_repository chain_cost_usd:double
        source_read_secret:bool""",
    "harness": "name version executable_path config_path profile collection_method",
    "health": "component status reason",
    "jsonrpc": "request.id protocol.version",
    "mcp": "server tool method.name protocol.version resource.uri session.id",
    "network": "protocol.name protocol.version transport",
    "policy": "id name decision enforcement reason",
    "prompt": "id text kind",
    "rpc": "response.status_code",
    "run": """provider run_id run_attempt workflow job event_name commit repository branch pr
        pr_number actor ephemeral:bool""",
    "server": "address port:int",
    "session": "id working_directory project headless:bool",
    "share": "visibility",
    "system_context": "kind source skills:list<skill>",
    "tool": "name command path",
    "trace": "id span_id parent_span_id",
    "turn": "status",
    "user": "name uid",
    "user_agent": "name version",
    "vcs": "ref.head.name ref.head.revision ref.head.type repository.url.full",
    "vcs.attribution": "method changed_files:int matched_files:int",
    "vcs.hook": """name phase budget_ms:int elapsed_ms:int phase_elapsed_ms:int git_spawns:int
        cut_short:bool""",
}

FIELD_TYPES = {
    f"{group}.{name}".removeprefix("."): kind or "string"
    for group, members in _GROUPS.items()
    for name, _, kind in (member.partition(":") for member in members.split())
}

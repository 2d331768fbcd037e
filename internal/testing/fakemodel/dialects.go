package fakemodel

import "fmt"

// anthropic is the Messages API, with Claude Code's shell tool.
var anthropic = dialect{
	toolResult: `"type":"tool_result"`,
	refusals: map[int]string{
		400: `{"type":"error","error":{"type":"invalid_request_error","message":"messages: text content blocks must be non-empty"}}`,
		401: `{"type":"error","error":{"type":"authentication_error","message":"invalid x-api-key"}}`,
		429: `{"type":"error","error":{"type":"rate_limit_error","message":"This request would exceed your rate limit"}}`,
		503: `{"type":"error","error":{"type":"overloaded_error","message":"Overloaded"}}`,
	},
	call: func(id int, command string) []string {
		return anthropicMessage(id, "tool_use", fmt.Sprintf(`{"type":"tool_use","id":"toolu_%d","name":"Bash","input":{}}`, id),
			`{"type":"input_json_delta","partial_json":`+quote(`{"command":`+quote(command)+`}`)+`}`)
	},
	reply: func(id int, text string) []string {
		return anthropicMessage(id, "end_turn", `{"type":"text","text":""}`, `{"type":"text_delta","text":`+quote(text)+`}`)
	},
}

func anthropicMessage(id int, stopReason, block, delta string) []string {
	return []string{
		fmt.Sprintf(`{"type":"message_start","message":{"id":"msg_%d","type":"message","role":"assistant","model":"claude-sonnet-4-5","content":[],`+
			`"usage":{"input_tokens":%d,"cache_read_input_tokens":%d,"output_tokens":1}}}`, id, InputTokens-CachedTokens, CachedTokens),
		`{"type":"content_block_start","index":0,"content_block":` + block + `}`,
		`{"type":"content_block_delta","index":0,"delta":` + delta + `}`,
		`{"type":"content_block_stop","index":0}`,
		fmt.Sprintf(`{"type":"message_delta","delta":{"stop_reason":%q},"usage":{"output_tokens":%d}}`, stopReason, OutputTokens),
		`{"type":"message_stop"}`,
	}
}

// openAI is the Responses API, with Codex's shell tool.
var openAI = dialect{
	toolResult: `"type":"function_call_output"`,
	refusals: map[int]string{
		400: `{"error":{"type":"invalid_request_error","code":"invalid_value","message":"Invalid value for input"}}`,
		401: `{"error":{"type":"invalid_request_error","code":"invalid_api_key","message":"Incorrect API key provided"}}`,
		429: `{"error":{"type":"requests","code":"rate_limit_exceeded","message":"Rate limit reached for requests"}}`,
		503: `{"error":{"type":"server_error","message":"The engine is currently overloaded"}}`,
	},
	call: func(id int, command string) []string {
		return openAIResponse(id, fmt.Sprintf(`{"type":"function_call","call_id":"call_%d","name":"exec_command","arguments":%s}`, id, quote(`{"cmd":`+quote(command)+`}`)))
	},
	reply: func(id int, text string) []string {
		return openAIResponse(id, fmt.Sprintf(`{"type":"message","id":"msg_%d","role":"assistant","content":[{"type":"output_text","text":%s}]}`, id, quote(text)))
	},
}

func openAIResponse(id int, item string) []string {
	return []string{
		fmt.Sprintf(`{"type":"response.created","response":{"id":"resp_%d"}}`, id),
		`{"type":"response.output_item.done","output_index":0,"item":` + item + `}`,
		fmt.Sprintf(`{"type":"response.completed","response":{"id":"resp_%d","usage":{"input_tokens":%d,"input_tokens_details":{"cached_tokens":%d},"output_tokens":%d,"total_tokens":%d}}}`,
			id, InputTokens, CachedTokens, OutputTokens, InputTokens+OutputTokens),
	}
}

// google is streamGenerateContent, with Gemini CLI's shell tool.
var google = dialect{
	toolResult: `"functionResponse":`,
	refusals: map[int]string{
		400: `{"error":{"code":400,"status":"INVALID_ARGUMENT","message":"Request contains an invalid argument."}}`,
		401: `{"error":{"code":401,"status":"UNAUTHENTICATED","message":"API key not valid. Please pass a valid API key."}}`,
		429: `{"error":{"code":429,"status":"RESOURCE_EXHAUSTED","message":"Resource has been exhausted (e.g. check quota).",` +
			`"details":[{"@type":"type.googleapis.com/google.rpc.QuotaFailure","violations":[{"quotaId":"GenerateRequestsPerDayPerProjectPerModel"}]}]}}`,
		503: `{"error":{"code":503,"status":"UNAVAILABLE","message":"The model is overloaded. Please try again later."}}`,
	},
	call: func(_ int, command string) []string {
		return googleCandidate(`{"functionCall":{"name":"run_shell_command","args":{"command":` + quote(command) + `}}}`)
	},
	reply: func(_ int, text string) []string { return googleCandidate(`{"text":` + quote(text) + `}`) },
}

func googleCandidate(part string) []string {
	return []string{fmt.Sprintf(`{"candidates":[{"content":{"role":"model","parts":[%s]},"finishReason":"STOP"}],`+
		`"usageMetadata":{"promptTokenCount":%d,"cachedContentTokenCount":%d,"candidatesTokenCount":%d,"totalTokenCount":%d}}`,
		part, InputTokens, CachedTokens, OutputTokens, InputTokens+OutputTokens)}
}

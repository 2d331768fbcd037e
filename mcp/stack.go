package mcp

import (
	"context"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// withDeepStack grows a request's stack in one step, while it is nearly empty. The SDK starts a
// goroutine for each request, whose stack would be copied again and again on the way to the store.
func withDeepStack(next sdk.MethodHandler) sdk.MethodHandler {
	return func(ctx context.Context, method string, req sdk.Request) (sdk.Result, error) {
		growStack(0)
		return next(ctx, method, req)
	}
}

// growStack has a large frame, which its argument keeps the compiler from removing.
//
//go:noinline
func growStack(i int) byte {
	var frame [20 << 10]byte
	return frame[i]
}

package mcpserver

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"
)

// maxMessage leaves room for arguments that are over their own limit, whose refusal a model can read.
const maxMessage = 4 << 20

const needsObject = "this method needs an object as its params"

// A fault is the answer to a message that cannot be served. The SDK would end
// a stream over it, or answer in plain text.
type fault struct {
	Version string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id"` // null if it is not known
	Error   jsonrpc.Error   `json:"error"`
}

func newFault(message []byte, code int64, text string) *fault {
	f := &fault{Version: "2.0", Error: jsonrpc.Error{Code: code, Message: text}}
	if id := gjson.GetBytes(message, "id"); (id.Type == gjson.Number || id.Type == gjson.String) && json.Valid([]byte(id.Raw)) {
		f.ID = json.RawMessage(id.Raw)
	}
	return f
}

func (f *fault) encode() []byte {
	data, _ := json.Marshal(f) // its id is valid
	return data
}

func tooLarge(start []byte) *fault {
	return newFault(start, jsonrpc.CodeInvalidRequest, fmt.Sprintf("the message is over the %d MiB limit, and a tool's arguments may be 1 MiB; send less", maxMessage>>20))
}

// trim takes off what a shell or an editor may put around a message.
func trim(data []byte) []byte { return bytes.TrimSpace(bytes.TrimPrefix(data, []byte("\ufeff"))) }

func decode(data []byte) (jsonrpc.Message, *fault) {
	if !json.Valid(data) {
		return nil, newFault(nil, jsonrpc.CodeParseError, "this is not JSON; send one JSON-RPC message at a time")
	}
	if data[0] == '[' {
		return nil, newFault(nil, jsonrpc.CodeInvalidRequest, "batches are not supported; send one message at a time")
	}
	message, err := jsonrpc.DecodeMessage(data)
	if response, ok := message.(*jsonrpc.Response); err != nil || ok && response.Result == nil && response.Error == nil {
		return nil, newFault(data, jsonrpc.CodeInvalidRequest, `this is not a JSON-RPC message; a request needs "jsonrpc": "2.0", an id and a method`)
	}
	if request, ok := message.(*jsonrpc.Request); ok && !keepsID(request, data) {
		return nil, newFault(data, jsonrpc.CodeInvalidRequest, "an id that is a number must be whole, and at most 2^53; use a string for this one")
	}
	return message, nil
}

// keepsID is false if the SDK, which reads a number as a float, would answer under another id.
func keepsID(request *jsonrpc.Request, data []byte) bool {
	read, isNumber := request.ID.Raw().(int64)
	if !isNumber {
		return true
	}
	sent := gjson.GetBytes(data, "id")
	return sent.Int() == read && sent.Num == float64(read)
}

// paramsOf returns a value to read a method's params into, or nil if it is not for a server with tools alone.
func paramsOf(method string) (params any, needed bool) {
	switch method {
	case "initialize":
		return &mcp.InitializeParams{}, true
	case "tools/call":
		return &mcp.CallToolParamsRaw{}, true
	case "subscriptions/listen":
		return &mcp.SubscriptionsListenParams{}, true
	case "logging/setLevel":
		return &struct {
			Level string `json:"level"`
		}{}, true
	case "tools/list":
		return &mcp.ListToolsParams{}, false
	case "ping", "server/discover":
		return &mcp.PingParams{}, false
	}
	return nil, false
}

func refusal(request *jsonrpc.Request, code int64, text string) *fault {
	id, _ := json.Marshal(request.ID.Raw()) // a number or a string
	return &fault{"2.0", id, jsonrpc.Error{Code: code, Message: text}}
}

// unserved returns the fault of a call whose method is unknown, or whose params are missing or mistyped.
func unserved(request *jsonrpc.Request) *fault {
	switch params, needed := paramsOf(request.Method); {
	case !request.IsCall():
		return nil
	case params == nil:
		return refusal(request, jsonrpc.CodeMethodNotFound, "there is no such method; this server has tools only")
	case needed && !bytes.HasPrefix(request.Params, []byte("{")):
		return refusal(request, jsonrpc.CodeInvalidParams, needsObject)
	}
	return mistyped(request)
}

// mistyped names the field of the params that has the wrong type. The SDK would name a Go type.
func mistyped(request *jsonrpc.Request) *fault {
	params, _ := paramsOf(request.Method)
	wrong, found := errors.AsType[*json.UnmarshalTypeError](json.Unmarshal(request.Params, params))
	switch {
	case !found || !request.IsCall():
		return nil
	case wrong.Field == "":
		return refusal(request, jsonrpc.CodeInvalidParams, needsObject)
	}
	return refusal(request, jsonrpc.CodeInvalidParams, fmt.Sprintf("params.%.80s cannot be a JSON %.40s; see the MCP schema of %s", wrong.Field, wrong.Value, request.Method))
}

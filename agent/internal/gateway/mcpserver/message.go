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

// maxMessage is above the limit on arguments, so that a call with too many gets a result that a model can read.
const maxMessage = 4 << 20

const needsObject = "this method needs an object as its params"

// An errorResponse answers a message that cannot be served. The SDK would end a stream because of such a message, or
// answer in plain text.
type errorResponse struct {
	Version string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id"` // null if it is not known
	Error   jsonrpc.Error   `json:"error"`
}

// newErrorResponse takes the id from a raw message, which may be nil or malformed.
func newErrorResponse(message []byte, code int64, text string) *errorResponse {
	failure := &errorResponse{Version: "2.0", Error: jsonrpc.Error{Code: code, Message: text}}
	if id := gjson.GetBytes(message, "id"); (id.Type == gjson.Number || id.Type == gjson.String) && json.Valid([]byte(id.Raw)) {
		failure.ID = json.RawMessage(id.Raw)
	}
	return failure
}

func (failure *errorResponse) encode() []byte {
	data, _ := json.Marshal(failure) // this cannot fail, as the id is valid JSON
	return data
}

func tooLargeError(start []byte) *errorResponse {
	text := fmt.Sprintf("the message is over the %d MiB limit, and a tool's arguments may be 1 MiB; send less", maxMessage>>20)
	return newErrorResponse(start, jsonrpc.CodeInvalidRequest, text)
}

// trim takes off what a shell or an editor may put around a message.
func trim(data []byte) []byte { return bytes.TrimSpace(bytes.TrimPrefix(data, []byte("\ufeff"))) }

func decode(data []byte) (jsonrpc.Message, *errorResponse) {
	if !json.Valid(data) {
		return nil, newErrorResponse(nil, jsonrpc.CodeParseError, "this is not JSON; send one JSON-RPC message at a time")
	}
	if data[0] == '[' {
		return nil, newErrorResponse(nil, jsonrpc.CodeInvalidRequest, "batches are not supported; send one message at a time")
	}
	message, err := jsonrpc.DecodeMessage(data)
	if response, ok := message.(*jsonrpc.Response); err != nil || ok && response.Result == nil && response.Error == nil {
		const text = `this is not a JSON-RPC message; a request needs "jsonrpc": "2.0", an id and a method`
		return nil, newErrorResponse(data, jsonrpc.CodeInvalidRequest, text)
	}
	if request, ok := message.(*jsonrpc.Request); ok && !sdkKeepsID(request, data) {
		const text = "an id that is a number must be whole, and at most 2^53; use a string for this one"
		return nil, newErrorResponse(data, jsonrpc.CodeInvalidRequest, text)
	}
	return message, nil
}

// sdkKeepsID reports whether the SDK would answer under the id that was sent. The SDK reads a number as a float.
func sdkKeepsID(request *jsonrpc.Request, data []byte) bool {
	read, isNumber := request.ID.Raw().(int64)
	if !isNumber {
		return true
	}
	sent := gjson.GetBytes(data, "id")
	return sent.Int() == read && sent.Num == float64(read)
}

// paramsOf returns a value to decode a method's params into, and whether they are required. The value is nil for a method
// that a server with only tools does not have.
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

func errorFor(request *jsonrpc.Request, code int64, text string) *errorResponse {
	id, _ := json.Marshal(request.ID.Raw()) // this cannot fail for a number or a string
	return &errorResponse{Version: "2.0", ID: id, Error: jsonrpc.Error{Code: code, Message: text}}
}

// checkRequest returns an error for a call whose method is unknown, or whose params are missing or of the wrong type.
func checkRequest(request *jsonrpc.Request) *errorResponse {
	switch params, needed := paramsOf(request.Method); {
	case !request.IsCall():
		return nil
	case params == nil:
		return errorFor(request, jsonrpc.CodeMethodNotFound, "there is no such method; this server has tools only")
	case needed && !bytes.HasPrefix(request.Params, []byte("{")):
		return errorFor(request, jsonrpc.CodeInvalidParams, needsObject)
	}
	return checkParamTypes(request)
}

// checkParamTypes returns an error that names the field of the params with the wrong type, or nil. The SDK would name a Go
// type.
func checkParamTypes(request *jsonrpc.Request) *errorResponse {
	params, _ := paramsOf(request.Method)
	wrong, found := errors.AsType[*json.UnmarshalTypeError](json.Unmarshal(request.Params, params))
	switch {
	case !found || !request.IsCall():
		return nil
	case wrong.Field == "":
		return errorFor(request, jsonrpc.CodeInvalidParams, needsObject)
	}
	text := fmt.Sprintf("params.%.80s cannot be a JSON %.40s; see the MCP schema of %s", wrong.Field, wrong.Value, request.Method)
	return errorFor(request, jsonrpc.CodeInvalidParams, text)
}

package lab

import (
	"encoding/base64"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"time"
	"unicode/utf8"
)

// harEntry is one exchange, with the fields of HAR 1.2 that describe its messages.
type harEntry struct {
	Started  time.Time   `json:"startedDateTime"`
	Request  harRequest  `json:"request"`
	Response harResponse `json:"response"`
}

type harRequest struct {
	Method  string      `json:"method"`
	URL     string      `json:"url"`
	Version string      `json:"httpVersion"`
	Headers []harHeader `json:"headers"`
	Body    harBody     `json:"postData,omitzero"`
}

type harResponse struct {
	Status  int         `json:"status"`
	Reason  string      `json:"statusText"`
	Version string      `json:"httpVersion"`
	Headers []harHeader `json:"headers"`
	Body    harBody     `json:"content"`
}

type harHeader struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

type harBody struct {
	Type     string `json:"mimeType"`
	Size     int    `json:"size"`
	Text     string `json:"text"`
	Encoding string `json:"encoding,omitempty"`
}

func marshalHAR(entries []harEntry) ([]byte, error) {
	creator := map[string]string{"name": "belay lab", "version": "1"}
	return json.Marshal(map[string]any{"log": map[string]any{"version": "1.2", "creator": creator, "entries": entries}})
}

func newHAREntry(started time.Time, request *http.Request, sent []byte, response *http.Response, received []byte) harEntry {
	// The transport writes Host and Content-Length itself, so the request's header has neither.
	headers := append([]harHeader{{"Host", request.URL.Host}}, harHeaders(request.Header)...)
	if len(sent) > 0 {
		headers = append(headers, harHeader{"Content-Length", strconv.Itoa(len(sent))})
	}
	return harEntry{
		Started: started,
		Request: harRequest{
			Method: request.Method, URL: request.URL.Scheme + "://" + request.URL.Host + request.URL.RequestURI(),
			Version: "HTTP/1.1", Headers: headers, Body: newHARBody(request.Header, sent),
		},
		Response: harResponse{
			Status: response.StatusCode, Reason: http.StatusText(response.StatusCode),
			Version: response.Proto, Headers: harHeaders(response.Header), Body: newHARBody(response.Header, received),
		},
	}
}

func harHeaders(header http.Header) (all []harHeader) {
	for _, name := range slices.Sorted(maps.Keys(header)) {
		for _, value := range header[name] {
			all = append(all, harHeader{name, value})
		}
	}
	return all
}

func newHARBody(header http.Header, content []byte) harBody {
	body := harBody{Type: header.Get("Content-Type"), Size: len(content), Text: string(content)}
	if !utf8.Valid(content) {
		body.Text, body.Encoding = base64.StdEncoding.EncodeToString(content), "base64"
	}
	return body
}

package madeup

import (
	"bufio"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"time"
)

// HAR returns a HAR file of count exchanges, which is made as it is read. Close it to stop early.
func HAR(count int) io.ReadCloser {
	reader, writer := io.Pipe()
	go func() { writer.CloseWithError(WriteHAR(writer, count)) }()
	return reader
}

type object = map[string]any

// WriteHAR writes count exchanges as a browser would export them.
func WriteHAR(w io.Writer, count int) error {
	out := bufio.NewWriter(w)
	entries := json.NewEncoder(out)
	entries.SetEscapeHTML(false)
	_, _ = out.WriteString(`{"log":{"version":"1.2","creator":{"name":"belay","version":"1"},"entries":[`) // Flush reports it
	separator := ""
	for x := range browse(count) {
		_, _ = out.WriteString(separator)
		if err := entries.Encode(x.harEntry()); err != nil {
			return err
		}
		separator = ","
	}
	_, _ = out.WriteString("]}}\n")
	return out.Flush()
}

func (x exchange) harEntry() object {
	request := object{
		"method": x.method, "url": x.url(), "httpVersion": "HTTP/1.1", "headers": x.requestHeaders,
		"cookies": []any{}, "queryString": []any{}, "headersSize": -1, "bodySize": len(x.requestBody),
	}
	if x.requestBody != "" {
		request["postData"] = object{"mimeType": x.requestType, "text": x.requestBody}
	}
	content := object{"mimeType": x.responseType, "size": len(x.responseBody), "text": x.responseBody}
	if x.responseType == pictureType {
		content["text"], content["encoding"] = base64.StdEncoding.EncodeToString([]byte(x.responseBody)), "base64"
	}
	return object{
		"startedDateTime": x.time.Format(time.RFC3339Nano), "time": 40, "request": request,
		"response": object{
			"status": x.status, "statusText": http.StatusText(x.status), "httpVersion": "HTTP/1.1", "headers": x.responseHeaders,
			"cookies": []any{}, "content": content, "redirectURL": "", "headersSize": -1, "bodySize": len(x.responseBody),
		},
		"cache": object{}, "timings": object{"send": 0, "wait": 40, "receive": 0},
	}
}

// WriteBurpXML writes the same exchanges as WriteHAR, as Burp's "Save items" would.
func WriteBurpXML(w io.Writer, count int) error {
	const item = `<item><time>%s</time><url><![CDATA[%s]]></url><host ip="">%s</host><port>443</port><protocol>https</protocol>
<method><![CDATA[%s]]></method><path><![CDATA[%s]]></path><request base64="true"><![CDATA[%s]]></request>
<status>%d</status><response base64="true"><![CDATA[%s]]></response><comment></comment></item>
`
	out, encode := bufio.NewWriter(w), base64.StdEncoding.EncodeToString
	_, _ = out.WriteString(`<?xml version="1.0"?>` + "\n" + `<items burpVersion="2026.1">` + "\n") // Flush reports it
	for x := range browse(count) {
		_, _ = fmt.Fprintf(out, item,
			x.time.Format(time.UnixDate), x.url(), x.host, x.method, x.path, encode(x.request()), x.status, encode(x.response()))
	}
	_, _ = out.WriteString("</items>\n")
	return out.Flush()
}

package mcpext

import (
	"bytes"
	"encoding/json"
	"strings"

	"golang.org/x/text/encoding/charmap"

	"belay/internal/httpmsg"
	"belay/internal/rawjson"
)

const (
	// ItemSeparator stands between the items of a page, each of which is one line of JSON.
	ItemSeparator = "\n\n"
	// CutMark ends what an extension has cut: a whole item, which is then broken JSON, or a string in an item.
	CutMark = "... (truncated)"

	noResponse = "<no response>"
)

// ParseExchange reads an item that holds a request and a response. If the item cannot be read, the exchange has no Request.
func ParseExchange(item string) httpmsg.Exchange {
	fields := stringFields(item)
	request, requestCut := strings.CutSuffix(fields["request"], CutMark)
	response, responseCut := strings.CutSuffix(fields["response"], CutMark)
	_, hasResponse := fields["response"]
	if request == "" || request == "<no request>" {
		return httpmsg.Exchange{}
	}
	if response == noResponse || responseCut && response == noResponse[:min(len(response), len(noResponse))] {
		response = ""
	}
	x := httpmsg.Exchange{
		Request: bytesOf(request), Response: bytesOf(response), Source: httpmsg.FromBurp, Note: fields["notes"],
		Partial: httpmsg.Partial{Request: requestCut, Response: responseCut || !hasResponse && strings.HasSuffix(item, CutMark)},
	}
	// With no usable Host the row is still worth keeping; its target stays empty.
	x.Target, x.Guessed, _ = httpmsg.GuessTarget(httpmsg.Parse(x.Request))
	return x
}

// stringFields returns the strings of an item, as far as it can be read.
func stringFields(item string) map[string]string {
	if start, cut := strings.CutSuffix(item, CutMark); cut {
		item = closeString(start)
	}
	fields := map[string]string{}
	buffer := make([]byte, len(item))
	rest, more := cutToken([]byte(item), "{")
	for more {
		key, after, isName := rawjson.Cut(buffer, rest)
		name := string(key)
		value, isField := cutToken(after, ":")
		text, after, ok := cutValue(buffer, value)
		if !isName || !isField || !ok {
			break
		}
		fields[name] = string(text)
		rest, more = cutToken(after, ",")
	}
	return fields
}

func cutToken(src []byte, token string) (rest []byte, ok bool) {
	rest, ok = bytes.CutPrefix(bytes.TrimSpace(src), []byte(token))
	return bytes.TrimSpace(rest), ok
}

// cutValue gives no text for a value that is not a string.
func cutValue(buffer, src []byte) (text, rest []byte, ok bool) {
	if bytes.HasPrefix(src, []byte(`"`)) {
		return rawjson.Cut(buffer, src)
	}
	var skipped json.RawMessage
	err := json.NewDecoder(bytes.NewReader(src)).Decode(&skipped)
	return nil, src[len(skipped):], err == nil
}

// closeString ends the string in which JSON text was cut, as if only that string had been cut. It drops an unfinished escape.
func closeString(text string) string {
	inside := false
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '"':
			inside = !inside
		case '\\':
			size := len(`\n`)
			if strings.HasPrefix(text[i:], `\u`) {
				size = len(`\u0000`)
			}
			if i+size > len(text) {
				text = text[:i]
			}
			i += size - 1
		}
	}
	if inside {
		return text + CutMark + `"`
	}
	return text
}

// bytesOf undoes Burp's mapping of each byte to one code point. Text with a
// code point above U+00FF was not mapped, and is taken as it is.
func bytesOf(text string) []byte {
	raw := make([]byte, 0, len(text))
	for _, r := range text {
		if r > 0xff {
			return []byte(text)
		}
		raw = append(raw, byte(r))
	}
	return raw
}

// textOf maps the other way: Burp keeps only the low byte of each character.
func textOf(raw []byte) string {
	text, _ := charmap.ISO8859_1.NewDecoder().Bytes(raw) // every byte has a code point
	return string(text)
}

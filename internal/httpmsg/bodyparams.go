package httpmsg

import (
	"encoding/json"
	"html"
	"strings"

	"belay/internal/lazyregexp"
)

var (
	xmlAttribute = lazyregexp.New(`([^\s=<>"']+)\s*=\s*("[^"]*"|'[^']*')`)
	// mime.ParseMediaType refuses the payloads that testers put in a file's name.
	mimeAttribute = lazyregexp.New(`;\s*([\w*-]+)=("(?:[^"\\\r\n]|\\.)*"|[^;\s]*)`)
)

// json yields each string, number and literal. An array's elements take its name.
func (r *paramReader) json(text string, at int) {
	var name string
	var outer []string
	for i := 0; i < len(text) && !r.done; i++ {
		switch text[i] {
		case '{', '[':
			outer = append(outer, name)
		case '}', ']':
			if last := len(outer) - 1; last >= 0 {
				name, outer = outer[last], outer[:last]
			}
		case ',', ':', ' ', '\t', '\r', '\n':
		default:
			value, start, end := jsonScalar(text, i)
			i = min(end+start-i, len(text)) - 1 // past a closing quote too
			if strings.HasPrefix(strings.TrimLeft(text[i+1:], " \t\r\n"), ":") {
				name = value
			} else {
				r.add(Param{Type: InJSON, Name: name, Value: value, Start: at + start, End: at + end})
			}
		}
	}
}

// jsonScalar reads the string, number or literal at text[i]. The offsets of a string leave out its quotes.
func jsonScalar(text string, i int) (value string, start, end int) {
	if text[i] != '"' {
		end = len(text)
		if n := strings.IndexAny(text[i:], ",:{}[] \t\r\n"); n >= 0 {
			end = i + n
		}
		return text[i:end], i, end
	}
	for end = i + 1; end < len(text) && text[end] != '"'; end++ {
		if text[end] == '\\' {
			end++
		}
	}
	end = min(end, len(text))
	value = text[i+1 : end]
	if strings.Contains(value, `\`) {
		_ = json.Unmarshal([]byte(`"`+value+`"`), &value) // a broken string stays as it is written
	}
	return value, i + 1, end
}

// xml yields attributes, and the text that follows an opening tag. It resolves no entity of the document's own.
func (r *paramReader) xml(text string, at int) {
	end := at + len(text)
	for element := ""; !r.done; {
		content, rest, found := strings.Cut(text, "<")
		value, start := trimmed(content, end-len(text))
		if element != "" && (value != "" || strings.HasPrefix(rest, "/")) {
			r.add(Param{Type: InXML, Name: element, Value: html.UnescapeString(value), Start: start, End: start + len(value)})
		}
		start = end - len(rest)
		switch {
		case !found:
			return
		case strings.HasPrefix(rest, "![CDATA["):
			start += len("![CDATA[")
			value, text, _ = strings.Cut(rest[len("![CDATA["):], "]]>")
			r.add(Param{Type: InXML, Name: element, Value: value, Start: start, End: start + len(value)})
			element = ""
		case strings.HasPrefix(rest, "!--"):
			_, text, _ = strings.Cut(rest, "-->")
			element = ""
		default:
			tag := rest[:tagEnd(rest)]
			element = r.tag(tag, start)
			text = rest[min(len(tag)+1, len(rest)):]
		}
	}
}

func tagEnd(text string) int {
	var quote byte
	for i := range len(text) {
		switch c := text[i]; {
		case quote == 0 && c == '>':
			return i
		case quote == 0 && (c == '"' || c == '\''):
			quote = c
		case c == quote:
			quote = 0
		}
	}
	return len(text)
}

// tag yields a tag's attributes, and returns the name of the element that it opens, if any.
func (r *paramReader) tag(tag string, at int) string {
	if tag == "" || strings.ContainsAny(tag[:1], "/!?") {
		return ""
	}
	for _, m := range xmlAttribute().FindAllStringSubmatchIndex(tag, -1) {
		if name := tag[m[2]:m[3]]; !strings.HasPrefix(name, "xmlns") {
			start, end := m[4]+1, m[5]-1 // inside the quotes
			r.add(Param{Type: InXMLAttribute, Name: name, Value: html.UnescapeString(tag[start:end]), Start: at + start, End: at + end})
		}
	}
	if strings.HasSuffix(tag, "/") {
		return ""
	}
	return tag[:strings.IndexAny(tag+" ", " \t\r\n")]
}

// multipart yields each field and file name. It takes the boundary from the body's first line if the declared boundary
// is not in the body.
func (r *paramReader) multipart(body string, at int, contentType string) {
	delimiter, _, _ := strings.Cut(strings.TrimSpace(body), "\n")
	if boundary, found := findMIMEAttribute(contentType, "boundary"); found && strings.Contains(body, "--"+boundary.Value) {
		delimiter = "--" + boundary.Value
	}
	delimiter = "\n" + strings.TrimSpace(delimiter)
	// The body is split with a line end put before it, which the first delimiter lacks.
	at--
	for raw := range strings.SplitSeq("\n"+body, delimiter) {
		part := Parse([]byte(strings.TrimSuffix(raw, "\r")))
		if name, found := findMIMEAttribute(string(part.Head), "name"); found {
			if file, found := findMIMEAttribute(string(part.Head), "filename"); found {
				r.add(Param{Type: InMultipartAttribute, Name: file.Name, Value: file.Value, Start: at + file.Start, End: at + file.End})
			}
			start := at + len(part.Head)
			r.add(Param{Type: InBody, Name: name.Value, Value: string(part.Body), Start: start, End: start + len(part.Body)})
		}
		at += len(raw) + len(delimiter)
		if r.done {
			return
		}
	}
}

// findMIMEAttribute finds an attribute, such as name="a", in the text of a header.
func findMIMEAttribute(text, name string) (Param, bool) {
	const maxAttributes = 20
	for _, m := range mimeAttribute().FindAllStringSubmatchIndex(text, maxAttributes) {
		if start, end := m[4], m[5]; strings.EqualFold(text[m[2]:m[3]], name) {
			if end-start >= 2 && text[start] == '"' && text[end-1] == '"' {
				start, end = start+1, end-1
			}
			return Param{Name: name, Value: text[start:end], Start: start, End: end}, true
		}
	}
	return Param{}, false
}

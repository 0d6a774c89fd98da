package input

import (
	"html"
	"net/url"
	"strings"

	"belay/internal/httpmsg"
)

func queryEscape(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "+", "%20") }

func unchanged(text string) string { return text }

// addParameters adds the values of the query, a form and XML. It returns the inputs of their names.
func (f *finder) addParameters(m httpmsg.Message) (names []Input) {
	raw := string(m.Head) + string(m.Body)
	var upload *httpmsg.Param // the file name of the part that comes next
	for p := range m.Params() {
		in := Input{Name: p.Name, Value: p.Value, inBody: p.Type != httpmsg.InURL}
		isPart := p.Type == httpmsg.InBody && strings.HasSuffix(raw[:p.Start], "\n") && p.Start > len(m.Head)
		switch {
		case p.Type == httpmsg.InCookie || p.Type == httpmsg.InJSON || p.Name == "_method":
		case p.Type == httpmsg.InMultipartAttribute:
			upload = &p
		case upload != nil: // a file's content is no text to probe
			in.Kind, in.Value, in.change = FileName, upload.Value, changeFileName(p.Name)
			f.add("file", in)
			upload = nil
		case p.Type == httpmsg.InXML || p.Type == httpmsg.InXMLAttribute:
			in.change = changeParam(p, changeXML)
			f.add(string(p.Type), in)
		case isPart:
			in.change = changeParam(p, func(raw string, p httpmsg.Param, text string) string {
				return splice(raw, p.Start, p.End, text, unchanged)
			})
			f.add(string(p.Type), in)
		default:
			if !f.addJSONInPair(p) && (!isGraphQLField(p.Name) || !isGraphQL(m)) {
				in.change = changeParam(p, changeValue)
				f.add(string(p.Type), in)
			}
			if !isSecret(in) {
				names = append(names, Input{
					Kind: Name, Name: p.Name, Value: p.Name, Incidental: true, inBody: in.inBody, change: changeParam(p, changeName),
				})
			}
		}
	}
	return names
}

// changeParam returns what changes the first parameter that has the type and the name of like.
func changeParam(
	like httpmsg.Param, change func(raw string, p httpmsg.Param, text string) string,
) func(raw, text string) (string, bool) {
	return func(raw, text string) (string, bool) {
		for p := range httpmsg.Parse([]byte(raw)).Params() {
			if p.Type == like.Type && p.Name == like.Name {
				return change(raw, p, text), true
			}
		}
		return "", false
	}
}

func changeValue(raw string, p httpmsg.Param, text string) string {
	if raw[p.Start-1] != '=' { // a name with no value
		return raw[:p.Start] + "=" + fill(text, "", queryEscape) + raw[p.End:]
	}
	return splice(raw, p.Start, p.End, text, queryEscape)
}

func changeName(raw string, p httpmsg.Param, text string) string {
	start := strings.LastIndexAny(raw[:p.Start], "?&\n") + 1
	name := strings.TrimSuffix(raw[start:p.Start], "=")
	return raw[:start] + fill(text, name, queryEscape) + "=" + raw[p.Start:p.End] + "&" + raw[start:]
}

func changeXML(raw string, p httpmsg.Param, text string) string {
	if strings.HasSuffix(raw[:p.Start], "<![CDATA[") {
		return splice(raw, p.Start, p.End, text, unchanged)
	}
	return splice(raw, p.Start, p.End, text, func(piece string) string {
		return strings.NewReplacer("\r", "&#13;", "\n", "&#10;").Replace(html.EscapeString(piece))
	})
}

// changeFileName returns what changes the file name of the part with a field's name. It encodes as browsers do.
func changeFileName(field string) func(raw, text string) (string, bool) {
	return func(raw, text string) (string, bool) {
		var before httpmsg.Param
		for p := range httpmsg.Parse([]byte(raw)).Params() {
			if before.Type == httpmsg.InMultipartAttribute && p.Name == field {
				return splice(raw, before.Start, before.End, text, strings.NewReplacer(`"`, "%22", "\r", "%0D", "\n", "%0A").Replace), true
			}
			before = p
		}
		return "", false
	}
}

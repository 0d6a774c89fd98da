package builtin

import (
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"belay/agent/internal/tools"
	"belay/internal/httpmsg"
	"belay/privacy"
)

const (
	// maxParams bounds the work on one request.
	maxParams  = 300
	moreParams = "only the first 300 parameters were read; for the rest, call again without those"
)

type pointsArgs struct {
	Content string `json:"content"`
	Mode    string `json:"mode,omitempty"`
}

type parseArgs struct {
	Content     string `json:"content"`
	IncludeBody bool   `json:"includeBody,omitempty"`
}

func parserTools() []tools.Tool {
	return []tools.Tool{
		pure(privacy.Fixed("insertion_points"), privacy.Fixed("Give the byte offsets of each parameter's value in a raw request, for Intruder."), plainly(insertionPoints)),
		pure(privacy.Fixed("params_extract"), privacy.Fixed("List a raw request's query, cookie, form, JSON and XML parameters."), plainly(extractParams)),
		pure(privacy.Fixed("request_parse"), privacy.Fixed("Parse a raw request into JSON."), plainly(parseRequest)),
		pure(privacy.Fixed("response_parse"), privacy.Fixed("Parse a raw response into JSON."), plainly(parseResponse)),
		pure(privacy.Fixed("diff_requests"), privacy.Fixed("Compare two raw requests line by line."), plainly(diffRequests)),
		pure(privacy.Fixed("find_reflected"), privacy.Fixed("Find a raw request's parameter values reflected in a raw response."), plainly(findReflected)),
	}
}

// params returns the first maxParams, and a note if there are more.
func (t retyped) params() (first []httpmsg.Param, note string) {
	for p := range t.Params() {
		if len(first) == maxParams {
			return first, moreParams
		}
		// All the elements of an array share one name, which may be long.
		p.Name = fmt.Sprintf("%.*s", maxLine, p.Name)
		first = append(first, p)
	}
	return first, ""
}

// listParams gives the line that describe makes of each parameter, unless that is empty.
func listParams(request, none string, describe func(retyped, httpmsg.Param) string) (string, error) {
	t, err := retypeRequest(request)
	if err != nil {
		return "", err
	}
	var lines []string
	params, note := t.params()
	for _, p := range params {
		if line := describe(t, p); line != "" {
			lines = append(lines, line)
		}
	}
	if lines == nil {
		lines = []string{none}
	}
	if note != "" {
		lines = append(lines, "["+note+"]")
	}
	return strings.Join(lines, "\n"), nil
}

// oneLine keeps a name or a value from passing for a further line of the result.
func oneLine(s string) string {
	if strings.ContainsFunc(s, func(r rune) bool { return !unicode.IsPrint(r) || r == unicode.ReplacementChar }) {
		return strconv.Quote(s)
	}
	return s
}

func insertionPoints(args pointsArgs) (string, error) {
	const replace, appendTo = "REPLACE_BASE_PARAMETER_VALUE_WITH_OFFSETS", "APPEND_OFFSETS_TO_BASE_PARAMETER_VALUE"
	mode := strings.ToUpper(args.Mode)
	replaces := strings.HasPrefix(replace, mode)
	if !replaces && !strings.HasPrefix(appendTo, mode) {
		return "", errors.New("mode must be REPLACE, the default, or APPEND")
	}
	return listParams(args.Content, "No insertion points found", func(t retyped, p httpmsg.Param) string {
		if !replaces {
			p.Start = p.End
		}
		return fmt.Sprintf("start=%d end=%d type=%s name=%s", t.given(p.Start), t.given(p.End), p.Type, oneLine(p.Name))
	})
}

func extractParams(args codecArgs) (string, error) {
	return listParams(args.Content, "No parameters found", func(t retyped, p httpmsg.Param) string {
		return fmt.Sprintf("type=%s name=%s value=%s", p.Type, oneLine(p.Name), oneLine(t.written(p)))
	})
}

type parsedField struct {
	Type  httpmsg.ParamType `json:"type,omitempty"`
	Name  string            `json:"name"`
	Value string            `json:"value"`
}

// parsedBody comes last, so that a cut takes the body first.
type parsedBody struct {
	Length int     `json:"bodyLength"`
	Body   *string `json:"body"`
}

func (t retyped) fields(includeBody bool) ([]parsedField, parsedBody) {
	headers, body := []parsedField{}, parsedBody{Length: len(t.Body)}
	for _, h := range t.Headers {
		headers = append(headers, parsedField{Name: h.Name, Value: h.Value})
	}
	if includeBody {
		body.Body = new(string(t.Body))
	}
	return headers, body
}

func parseRequest(args parseArgs) (string, error) {
	t, err := retypeRequest(args.Content)
	if err != nil {
		return "", err
	}
	parsed := struct {
		Method     string        `json:"method"`
		Path       string        `json:"path"`
		URL        string        `json:"url"`
		Guessed    bool          `json:"schemeGuessed,omitempty"`
		Headers    []parsedField `json:"headers"`
		Parameters []parsedField `json:"parameters"`
		Note       string        `json:"note,omitempty"`
		parsedBody
	}{Method: t.Method(), Path: t.Path(), Parameters: []parsedField{}}
	if target, guessed, err := httpmsg.GuessTarget(t.Message); err == nil {
		parsed.URL, parsed.Guessed = target.URL(t.Path()), guessed
	} else if scheme, authority := t.Get(":scheme"), t.Get(":authority"); scheme != "" && authority != "" {
		parsed.URL = scheme + "://" + authority + t.Path()
	}
	parsed.Headers, parsed.parsedBody = t.fields(args.IncludeBody)
	params, note := t.params()
	for _, p := range params {
		parsed.Parameters = append(parsed.Parameters, parsedField{p.Type, p.Name, t.written(p)})
	}
	parsed.Note = note
	return readableJSON(parsed)
}

func parseResponse(args parseArgs) (string, error) {
	t := retype(args.Content)
	if t.Status() == 0 {
		return "", errors.New("the response does not start with a status line; write one such as HTTP/1.1 200 OK")
	}
	headers, body := t.fields(args.IncludeBody)
	return readableJSON(struct {
		Status  int           `json:"statusCode"`
		Headers []parsedField `json:"headers"`
		parsedBody
	}{t.Status(), headers, body})
}

// readableJSON leaves markup as it is, since it is evidence.
func readableJSON(v any) (string, error) {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(v)
	return strings.TrimSpace(text.String()), err
}

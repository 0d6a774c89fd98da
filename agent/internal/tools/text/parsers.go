package text

import (
	"cmp"
	"errors"
	"fmt"
	"html"
	"strconv"
	"strings"
	"unicode"

	"github.com/aymanbagabas/go-udiff"

	"belay/agent/internal/tools"
	"belay/agent/internal/tools/show"
	"belay/internal/httpmsg"
	"belay/internal/rawjson"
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
		define(privacy.Fixed("insertion_points"),
			privacy.Fixed("Give the byte offsets of each parameter's value in a raw request, for Intruder."),
			revealingNothing(insertionPoints)),
		define(privacy.Fixed("params_extract"),
			privacy.Fixed("List a raw request's query, cookie, form, JSON and XML parameters."),
			revealingNothing(extractParams)),
		define(privacy.Fixed("request_parse"),
			privacy.Fixed("Parse a raw request into JSON."),
			revealingNothing(parseRequest)),
		define(privacy.Fixed("response_parse"),
			privacy.Fixed("Parse a raw response into JSON."),
			revealingNothing(parseResponse)),
		define(privacy.Fixed("diff_requests"),
			privacy.Fixed("Compare two raw requests line by line."),
			revealingNothing(diffRequests)),
		define(privacy.Fixed("find_reflected"),
			privacy.Fixed("Find a raw request's parameter values reflected in a raw response."),
			revealingNothing(findReflected)),
	}
}

// params returns the first maxParams, and a note if there are more.
func (m lenientMessage) params() (first []httpmsg.Param, note string) {
	for p := range m.Params() {
		if len(first) == maxParams {
			return first, moreParams
		}
		// All the elements of an array share one name, which may be long.
		p.Name = fmt.Sprintf("%.*s", show.MaxLine, p.Name)
		first = append(first, p)
	}
	return first, ""
}

// listParams gives the line that describe makes of each parameter, unless that is empty.
func listParams(request, none string, describe func(lenientMessage, httpmsg.Param) string) (string, error) {
	m, err := readRequest(request)
	if err != nil {
		return "", err
	}
	var lines []string
	params, note := m.params()
	for _, p := range params {
		if line := describe(m, p); line != "" {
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
	return listParams(args.Content, "No insertion points found", func(m lenientMessage, p httpmsg.Param) string {
		if !replaces {
			p.Start = p.End
		}
		return fmt.Sprintf("start=%d end=%d type=%s name=%s", m.givenOffset(p.Start), m.givenOffset(p.End), p.Type, oneLine(p.Name))
	})
}

func extractParams(args contentArgs) (string, error) {
	return listParams(args.Content, "No parameters found", func(m lenientMessage, p httpmsg.Param) string {
		return fmt.Sprintf("type=%s name=%s value=%s", p.Type, oneLine(p.Name), oneLine(m.written(p)))
	})
}

type parsedField struct {
	Type  httpmsg.ParamType `json:"type,omitempty"`
	Name  string            `json:"name"`
	Value string            `json:"value"`
}

// parsedBody comes last in a result, so that a result that is too long loses its body first.
type parsedBody struct {
	Length int     `json:"bodyLength"`
	Body   *string `json:"body"`
}

func (m lenientMessage) fields(includeBody bool) ([]parsedField, parsedBody) {
	headers := []parsedField{}
	body := parsedBody{Length: len(m.Body)}
	for _, h := range m.Headers {
		headers = append(headers, parsedField{Name: h.Name, Value: h.Value})
	}
	if includeBody {
		body.Body = new(string(m.Body))
	}
	return headers, body
}

func parseRequest(args parseArgs) (string, error) {
	m, err := readRequest(args.Content)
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
	}{Method: m.Method(), Path: m.Path(), Parameters: []parsedField{}}
	if target, guessed, err := httpmsg.GuessTarget(m.Message); err == nil {
		parsed.URL, parsed.Guessed = target.URL(m.Path()), guessed
	} else if scheme, authority := m.Get(":scheme"), m.Get(":authority"); scheme != "" && authority != "" {
		parsed.URL = scheme + "://" + authority + m.Path()
	}
	parsed.Headers, parsed.parsedBody = m.fields(args.IncludeBody)
	params, note := m.params()
	for _, p := range params {
		parsed.Parameters = append(parsed.Parameters, parsedField{Type: p.Type, Name: p.Name, Value: m.written(p)})
	}
	parsed.Note = note
	return rawjson.Encode(parsed)
}

func parseResponse(args parseArgs) (string, error) {
	m := readLeniently(args.Content)
	if m.Status() == 0 {
		return "", errors.New("the response does not start with a status line; write one such as HTTP/1.1 200 OK")
	}
	headers, body := m.fields(args.IncludeBody)
	return rawjson.Encode(struct {
		Status  int           `json:"statusCode"`
		Headers []parsedField `json:"headers"`
		parsedBody
	}{Status: m.Status(), Headers: headers, parsedBody: body})
}

type twoRequestsArgs struct {
	A string `json:"requestA"`
	B string `json:"requestB"`
}

type reflectedArgs struct {
	Request  string `json:"request"`
	Response string `json:"response"`
}

// diffRequests ignores how lines end. The library bounds its search: past some
// hundred changes the diff is still right, but no longer the shortest.
func diffRequests(args twoRequestsArgs) (string, error) {
	lines := func(given string) string {
		m := readLeniently(given)
		return strings.TrimRight(strings.ReplaceAll(string(m.Head)+string(m.Body), "\r\n", "\n"), "\n") + "\n"
	}
	a := lines(args.A)
	diff, err := udiff.ToUnified("request_a", "request_b", a, udiff.Lines(a, lines(args.B)), udiff.DefaultContextLines)
	return cmp.Or(diff, "No differences"), err
}

// findReflected takes a whole response, or a body alone.
func findReflected(args reflectedArgs) (string, error) {
	response := args.Response
	if m := readLeniently(response); m.Status() != 0 {
		response = string(m.Head[len(m.Line):]) + string(m.Body)
	}
	// Undoing the escapes finds all their spellings at once.
	unescaped := html.UnescapeString(response)
	return listParams(args.Request, "No reflections found", func(m lenientMessage, p httpmsg.Param) string {
		if strings.TrimSpace(p.Value) == "" {
			return ""
		}
		written := m.written(p)
		plain := strings.Count(response, written)
		decoded := 0
		asIs := plain
		if p.Value != written {
			asIs = strings.Count(response, p.Value)
			// One form can hold the other, as 100%25 does 100%.
			decoded = max(0, asIs-plain*strings.Count(written, p.Value))
		}
		counted := max(asIs, plain*strings.Count(html.UnescapeString(written), p.Value))
		escaped := max(0, strings.Count(unescaped, p.Value)-counted)
		if plain+decoded+escaped == 0 {
			return ""
		}
		return fmt.Sprintf("name=%s type=%s count=%d plain=%d decoded=%d html_escaped=%d",
			oneLine(p.Name), p.Type, plain+decoded+escaped, plain, decoded, escaped)
	})
}

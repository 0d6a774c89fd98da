package page_test

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html"

	"belay/internal/readable/page"
	"belay/privacy"
)

// The oracle shares no code with the view. It parses a page as a browser does, and reads the view as a model does.

var (
	partNote = regexp.MustCompile(`(?m)(?:^\[.*|\d more): part (\w+)(?: from (\d+))?[\])]`)
	rawNote  = regexp.MustCompile(`…\((\d+) more bytes @(\d+)\)`)
	formLine = regexp.MustCompile(`(?m)^(\d+)\. `)
	stuck    = regexp.MustCompile(`^.*\n\[\d+ more lines`)
	margin   = regexp.MustCompile(`(?m)^[|~]`)
)

// readAll returns the overview and all that its notes lead to, with each clipped value completed from the raw bytes.
func readAll(body privacy.Clean, o page.Options) (string, error) {
	type request struct {
		part page.Part
		from int
	}
	var all strings.Builder
	for queue, i := []request{{}}, 0; i < len(queue); i++ {
		o.Part, o.From = queue[i].part, queue[i].from
		view := page.View(body, o).String()
		if err := checkLayout(view, o); err != nil {
			return "", fmt.Errorf("part %q from %d: %w\n%s", o.Part, o.From, err, view)
		}
		for _, note := range partNote.FindAllStringSubmatch(view, -1) {
			from, _ := strconv.Atoi(note[2])
			if next := (request{page.Part(note[1]), from}); !slices.Contains(queue, next) {
				queue = append(queue, next)
			}
		}
		all.WriteString(rawNote.ReplaceAllStringFunc(view, func(note string) string {
			numbers := rawNote.FindStringSubmatch(note)
			length, _ := strconv.Atoi(numbers[1])
			offset, _ := strconv.Atoi(numbers[2])
			return body.Slice(offset-o.Offset, length).String()
		}))
	}
	return all.String(), nil
}

var ownLine = regexp.MustCompile(`^(?:[|~] |- |   |\d+\. |In no form|Title: |(?:Text|Forms|The site's frame) \(.*\):$|` +
	`(?:Links and actions|Scripts|Comments|Data):$|\[[a-z\d][^<>]*\]$)`)

// checkLayout checks what holds for any view of any input.
func checkLayout(view string, o page.Options) error {
	switch {
	case len(view) > max(o.Budget, page.MinBudget):
		return fmt.Errorf("the view has %d bytes", len(view))
	case strings.Contains(view, "</"), strings.Contains(view, "< /"):
		return errors.New("the view can close a tag")
	case strings.ContainsAny(view, "\r\v\f\x1b\u0085\u2028\u2029"):
		return errors.New("the view has a control character")
	case o.Part != page.Overview && stuck.MatchString(view):
		return errors.New("the part makes no progress")
	}
	for line := range strings.Lines(view) {
		if !ownLine.MatchString(strings.TrimSuffix(line, "\n")) {
			return fmt.Errorf("the page starts the line %q", line)
		}
	}
	return nil
}

// squeeze makes two spellings of a text equal.
func squeeze(text string) string {
	return strings.NewReplacer(`<\`, "<").Replace(strings.Join(strings.Fields(text), ""))
}

// losses lists what a browser finds in a page, and a reader who follows every note of its view does not.
func losses(body privacy.Clean, o page.Options) (lost []string, err error) {
	view, err := readAll(body, o)
	if err != nil {
		return nil, err
	}
	root, err := html.ParseWithOptions(strings.NewReader(body.String()), html.ParseOptionEnableScripting(false))
	if err != nil {
		return nil, err
	}
	read := squeeze(html.UnescapeString(margin.ReplaceAllString(view, "")))
	origin := strings.Join(strings.Split(o.URL.String()+"///", "/")[:3], "/")
	need := func(what, text string) {
		if !strings.Contains(read, squeeze(strings.TrimPrefix(text, origin))) && !strings.Contains(view, text) {
			lost = append(lost, fmt.Sprintf("%s %.100q", what, text))
		}
	}
	forms := 0
	for n := range root.Descendants() {
		if n.Type == html.TextNode && n.Parent.Data != "script" && n.Parent.Data != "style" {
			for word := range strings.FieldsSeq(n.Data) {
				need("word", word)
			}
		}
		if n.Type == html.ElementNode && n.Data == "form" {
			forms++
		}
		for _, a := range n.Attr {
			if mustShow(n, a.Key) {
				need(n.Data+" "+a.Key, strings.TrimSpace(a.Val))
			}
		}
	}
	numbers := map[string]bool{}
	for _, match := range formLine.FindAllStringSubmatch(view, -1) {
		numbers[match[1]] = true
	}
	if len(numbers) != forms {
		lost = append(lost, fmt.Sprintf("%d of %d forms", forms-len(numbers), forms))
	}
	return lost, nil
}

// mustShow reports whether an attribute is a link's target, or what a field sends.
func mustShow(n *html.Node, attribute string) bool {
	isField := slices.Contains([]string{"input", "select", "textarea", "button"}, n.Data) &&
		slices.ContainsFunc(n.Attr, func(a html.Attribute) bool { return a.Key == "name" })
	return (isField || n.Data == "option") && (attribute == "name" || attribute == "value") ||
		slices.Contains([]string{"href", "src", "action", "formaction", "hx-post", "data-url"}, attribute)
}

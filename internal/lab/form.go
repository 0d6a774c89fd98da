package lab

import (
	"maps"
	"net/url"
	"slices"

	"golang.org/x/net/html"
)

// Fields are what a user enters in a form, by the names of its controls.
type Fields map[string]string

// Submit posts the page's first form that has a control for each of the fields. Its other controls keep their values.
func (p *Page) Submit(fields Fields) *Page {
	t := p.browser.site.t
	t.Helper()
	for node := range p.document().Descendants() {
		if isElement(node, "form") && hasControls(node, fields) {
			action := p.resolve(attribute(node, "action"))
			return p.browser.With("Referer", p.URL.String()).postOver(action, formValues(node), fields)
		}
	}
	t.Fatalf("%s has no form with the controls %q", p.URL, slices.Sorted(maps.Keys(fields)))
	return nil
}

func hasControls(form *html.Node, fields Fields) bool {
	missing := maps.Clone(fields)
	for node := range form.Descendants() {
		delete(missing, attribute(node, "name"))
	}
	return len(missing) == 0
}

// formValues returns what a form sends if the user changes nothing.
func formValues(form *html.Node) url.Values {
	values := url.Values{}
	for node := range form.Descendants() {
		if name := attribute(node, "name"); name != "" && !hasAttribute(node, "disabled") {
			values[name] = append(values[name], controlValues(node)...)
		}
	}
	return values
}

func controlValues(control *html.Node) []string {
	switch {
	case isElement(control, "input"):
		return inputValues(control)
	case isElement(control, "select"):
		return selectedOptions(control)
	case isElement(control, "textarea") && control.FirstChild != nil:
		return []string{control.FirstChild.Data}
	}
	return nil
}

func inputValues(input *html.Node) []string {
	switch attribute(input, "type") {
	case "submit", "button", "file":
		return nil
	case "checkbox", "radio":
		if !hasAttribute(input, "checked") {
			return nil
		}
		if !hasAttribute(input, "value") {
			return []string{"on"}
		}
	}
	return []string{attribute(input, "value")}
}

func selectedOptions(list *html.Node) (values []string) {
	for node := range list.Descendants() {
		if isElement(node, "option") && hasAttribute(node, "selected") {
			values = append(values, attribute(node, "value"))
		}
	}
	return values
}

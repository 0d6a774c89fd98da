package lab

import (
	"slices"

	"golang.org/x/net/html"
)

func isElement(node *html.Node, name string) bool {
	return node.Type == html.ElementNode && node.Data == name
}

func hasAttribute(node *html.Node, name string) bool {
	return slices.ContainsFunc(node.Attr, func(a html.Attribute) bool { return a.Key == name })
}

// attribute returns "" if the node has none of that name.
func attribute(node *html.Node, name string) string {
	for _, a := range node.Attr {
		if a.Key == name {
			return a.Val
		}
	}
	return ""
}

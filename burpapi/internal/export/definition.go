package export

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"

	"belay/burpapi/internal/export/lazy"
	"belay/internal/httpmsg"
	"belay/internal/openapi"
)

// An OpenAPI definition is stored as one exchange whose response holds it. So it is redacted, shown and forgotten as traffic is,
// and the map reads it as it would one that the application had served.

// isDefinitionMember reports whether a member of a JSON file's outermost object is kept of a definition.
func isDefinitionMember(name string) bool {
	return slices.Contains(strings.Fields("openapi swagger info servers host basePath schemes consumes paths components "+
		"definitions parameters responses security securityDefinitions"), name)
}

func (r *reader) readJSONDefinition(members map[string][]byte) error {
	var written [][]byte
	for _, name := range slices.Sorted(maps.Keys(members)) {
		if isDefinitionMember(name) {
			written = append(written, fmt.Appendf(nil, "%q: %s", name, members[name]))
		}
	}
	return r.emitDefinition(fmt.Appendf(nil, "{%s}", bytes.Join(written, []byte(",\n"))), "application/json")
}

var (
	// yamlStart matches a file whose first line of substance is a member. Tools that sort members put the version far down.
	yamlStart = lazy.Regexp(`^(?:(?:[#%]|---)[^\r\n]*|\s)*(?:^|[\r\n])["']?[\w-]+["']?:(?:\s|\x{a0})`)
	// yamlMember also matches a definition with a faulty version, whose examples must not be taken for commands.
	yamlMember = lazy.Regexp(`(?:^|[\r\n])["']?(?:openapi|swagger|paths)["']?:`)
)

func (r *reader) hasYAMLDefinition(start []byte) bool {
	return yamlStart().Match(start) && yamlMember().Match(r.peek(httpmsg.MaxSize+1))
}

func (r *reader) readYAMLDefinition() error {
	text := r.peek(httpmsg.MaxSize + 1)
	if err := r.failure(); err != nil {
		return err
	}
	return r.emitDefinition(text, "application/yaml")
}

func (r *reader) emitDefinition(text []byte, mediaType string) error {
	if len(text) > httpmsg.MaxSize {
		return r.emit(Item{}, errTooLarge)
	}
	text = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
	definition, err := openapi.Parse(text)
	if err != nil {
		return fmt.Errorf("this OpenAPI definition cannot be read: %w; check it in an editor for such files", err)
	}
	x := httpmsg.Exchange{
		Source:   httpmsg.FromDefinition,
		Note:     "an imported API definition; nobody sent this request",
		Request:  []byte("IMPORT /openapi HTTP/1.1\r\n\r\n"),
		Response: fmt.Appendf(nil, "HTTP/1.1 200 OK\r\nContent-Type: %s\r\n\r\n%s", mediaType, text),
	}
	server := definition.Servers[0]
	if strings.HasPrefix(server, "//") {
		server = "https:" + server
	}
	if target, _, err := httpmsg.SplitURL(server); err == nil {
		x.Target = target
	}
	if err := r.emit(Item{Exchange: x}, nil); err != nil {
		return err
	}
	advice := fmt.Sprintf("an OpenAPI definition (operations: %d); belay endpoints and /map list them", len(definition.Operations))
	return r.yieldItem(Item{Advice: advice})
}

// Package foreign names the formats that testers bring and belay does not read, each with the way to one that it does.
// Each function returns nil for a file that it does not know.
package foreign

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// A format is an error that names itself.
type format struct{ name, way string }

func (f format) Error() string {
	return fmt.Sprintf("this is %s, which belay does not read; %s", f.name, f.way)
}

const (
	saveItems = `open it in Burp, select the history's rows and choose "Save items"`
	unpack    = "unpack it and import what it holds"
)

var (
	capture = format{"a packet capture (pcap)", "turn it into a HAR with a converter such as pcap2har, " +
		"or record the traffic again through a proxy"}
	zapSession = format{"a part of a ZAP session", `open the session in ZAP, select the history's rows and choose ` +
		`"Save Selected Entries as HAR"`}
	charles  = format{"a Charles session", "open it in Charles and choose File > Export Session > HTTP Archive (.har)"}
	insomnia = format{"an Insomnia export", "export it from Insomnia again, and choose HAR as the format"}
)

// ByStart knows a file by its first bytes.
func ByStart(start []byte) error {
	for _, known := range []struct {
		format
		signatures []string
	}{
		{format{"a Burp project file", saveItems}, []string{"\x66\x85\x82\x80"}},
		{capture, []string{"\xd4\xc3\xb2\xa1", "\xa1\xb2\xc3\xd4", "\x4d\x3c\xb2\xa1", "\xa1\xb2\x3c\x4d", "\n\r\r\n"}},
		{format{"an SQLite database, such as a Caido project", "in Caido's HTTP History, choose Export and then JSON"},
			[]string{"SQLite format 3\x00"}},
		{format{"an archive inside an archive", unpack}, []string{"\x1f\x8b", "PK\x03\x04"}},
		{format{"a 7z archive", unpack}, []string{"7z\xbc\xaf\x27\x1c"}},
		{format{"a RAR archive", unpack}, []string{"Rar!\x1a\x07"}},
		{format{"an xz archive", unpack}, []string{"\xfd7zXZ\x00"}},
		{format{"a zstd archive", unpack}, []string{"\x28\xb5\x2f\xfd"}},
	} {
		isAtStart := func(signature string) bool { return bytes.HasPrefix(start, []byte(signature)) }
		// The signature of pcapng is line ends, so it counts only in a binary file.
		if slices.ContainsFunc(known.signatures, isAtStart) && (known.format != capture || bytes.IndexByte(start, 0) >= 0) {
			return known.format
		}
	}
	const tarMark = 257
	if bytes.HasPrefix(start[min(len(start), tarMark):], []byte("ustar")) {
		return format{"a tar archive", unpack}
	}
	return byText(bytes.TrimSpace(start))
}

// byText compiles its patterns only when an import has failed, to keep them out of belay's start.
func byText(start []byte) error {
	const xmlRoot = `^(?:<[?!][^>]*>\s*)*<`
	for _, known := range []struct {
		format
		pattern string
	}{
		{format{"a bzip2 archive", unpack}, `^BZh\d1AY&SY`},
		{charles, `(?s)^.{0,16}com\.xk72\.charles|` + xmlRoot + `charles-session|^\[\s*\{.*"protocolVersion".*"actualPort"`},
		{zapSession, `^(?:SET DATABASE |#HSQL Database)|(?s)` + xmlRoot + `(?:config\w*>\s*<)?session>.*<(?:id|name)>`},
		{format{"a ZAP report", zapSession.way}, xmlRoot + `OWASPZAPReport`},
		{insomnia, `(?m)^(?:type: ["']?\w+\.insomnia\.rest|__export_format:|_type: export)`},
		{format{"a WSDL definition", "import it into Postman, and export that as a collection (v2.1)"},
			xmlRoot + `(?:\w+:)?definitions\s[^>]*wsdl`},
		{format{"a request copied as fetch", `copy it as cURL instead`}, `^(?:await )?fetch\(["']http`},
	} {
		if regexp.MustCompile(known.pattern).Match(start) {
			return known.format
		}
	}
	return nil
}

// ByMembers knows a JSON object by the names of its members.
func ByMembers(names []string) error {
	has := func(all ...string) bool {
		return !slices.ContainsFunc(all, func(name string) bool { return !slices.Contains(names, name) })
	}
	switch {
	case has("__export_format"):
		return insomnia
	case has("_postman_variable_scope"), has("name", "values"):
		return format{"a Postman environment", "copy its values into the collection's variables, and export the collection"}
	case has("requests", "order"), has("requests", "folders"):
		return format{"a Postman collection of version 1", "convert it with postman-collection-transformer, or export it as v2.1"}
	case has("collections", "environments"):
		return format{"a dump of Postman's data", "export each collection by itself, as v2.1"}
	case has("constants", "events"):
		return format{"Chrome's network log", "record the traffic in the Network tab of DevTools, and export it as a HAR"}
	case has("@programName", "site"), has("@version", "site"):
		return format{"a ZAP report", zapSession.way}
	}
	return nil
}

// ByFiles knows a zip by the names of its files.
func ByFiles(names []string) error {
	for _, name := range names {
		switch {
		case strings.HasPrefix(name, "raw/") && strings.HasSuffix(name, "_c.txt"):
			return format{"a Fiddler archive (SAZ)", "open it in Fiddler and choose File > Export Sessions > HTTPArchive v1.2"}
		case strings.HasSuffix(name, "trace.network"):
			return format{"a Playwright trace", "run it again with the option recordHar, or with --save-har"}
		case strings.HasSuffix(name, "-meta.json"):
			return charles
		case name == "burp":
			return format{"a Burp state file", saveItems}
		case name == "xl/workbook.xml":
			return format{"an Excel workbook", "import the CSV or JSON that Caido wrote, as it is"}
		}
	}
	return nil
}

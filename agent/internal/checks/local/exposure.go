package local

import (
	"bytes"
	"path"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"belay/internal/finding"
	"belay/internal/httpmsg"
)

func exposureChecks() []check {
	const noMaps = "Leave source maps out of what is deployed, or serve them only to staff."
	return []check{{
		id: "settings-file", title: "Settings file exposed",
		severity: finding.High, cwe: 538, confidence: 90,
		looksFor: "A file such as .env, web.config or .htpasswd, known by both its name and its content",
		step:     "Ask for it with no login, and read it for credentials.",
		fix:      "Move the file out of the web root, and change every secret in it.",
		run:      servedFile(settingsFiles),
	}, {
		id: "repository", title: "Git repository exposed",
		severity: finding.High, cwe: 527, confidence: 95, wholeHost: true,
		looksFor: "A file of a .git folder, known by both its name and its content",
		step:     "See whether .git/index and the objects are served too.",
		fix:      "Deploy without the .git folder, and change every secret in its history.",
		run:      servedFile(repositoryFiles),
	}, {
		id: "source-code", title: "Server code or a database dump exposed",
		severity: finding.Medium, cwe: 540, confidence: 85,
		looksFor: "PHP that was sent instead of run, as from a backup copy, or an SQL dump",
		step:     "Ask for it with no login, and read it for credentials and queries.",
		fix:      "Keep backups and dumps out of the web root.",
		run:      servedFile(sourceFiles),
	}, {
		id: "debug-page", title: "Debug page exposed",
		severity: finding.Medium, cwe: 489, confidence: 90, wholeHost: true,
		looksFor: "phpinfo, Apache's status page, or the debug page of Django, Werkzeug or Rails",
		step:     "Ask for it with no login, and read it for settings and secrets.",
		fix:      "Switch debugging off, and remove status pages or put them behind a login.",
		run:      debugPage,
	}, {
		id: "directory-listing", title: "Directory listing",
		severity: finding.Low, cwe: 548, confidence: 95,
		looksFor: "A web server's own index of a folder",
		step:     "Look through the files for any that are not meant to be public.",
		fix:      "Switch automatic indexes off.",
		run:      directoryListing,
	}, {
		id: "source-map", title: "Source map exposed",
		severity: finding.Low, cwe: 540, confidence: 90, wholeHost: true,
		looksFor: "A source map that holds the original code",
		step:     "Read the sources for hidden routes and secrets.",
		fix:      noMaps,
		run:      sourceMap,
	}, {
		id: "source-map-link", kind: "source-map", title: "Script names a source map",
		severity: finding.Info, cwe: 540, confidence: 40, wholeHost: true,
		looksFor: "A script that ends with a sourceMappingURL, or has a SourceMap header",
		step:     "Ask for the map, which may not be served.",
		fix:      noMaps,
		run:      sourceMapLink,
	}, {
		id: "graphql-introspection", title: "GraphQL introspection is on",
		severity: finding.Low, cwe: 200, confidence: 95,
		looksFor: "An answer that holds a GraphQL schema",
		step:     "Read the schema for queries and mutations that the application does not use.",
		fix:      "Switch introspection off, unless the API is public.",
		run:      introspection,
	}}
}

// A sensitiveFile is recognised by both its name and its content, since many sites answer every path with their front page.
type sensitiveFile struct {
	what    string
	names   []string // the path must contain one of these
	content *regexp.Regexp
}

func newFile(what, names, content string) sensitiveFile {
	return sensitiveFile{what: what, names: strings.Fields(names), content: regexp.MustCompile(content)}
}

var (
	settingsFiles = []sensitiveFile{
		newFile("an environment file", ".env", `(?m)^(?:export )?[A-Z][A-Z0-9_]+ ?=`),
		newFile("an IIS configuration", "/web.config", `<configuration[\s>]`),
		newFile("a Java deployment descriptor", "/web-inf/web.xml", `<web-app[\s>]`),
		newFile("ASP.NET settings", "/appsettings.", `"ConnectionStrings"`),
		newFile("Spring settings", "/application. /application-", `(?m)^spring[.:]`),
		newFile("a Spring environment", "/env", `"propertySources"\s*:`),
		newFile("a password file", "/.htpasswd", `(?m)^[\w.-]+:(?:\$|\{SHA\})`),
		newFile("AWS credentials", "/.aws/credentials", `aws_secret_access_key`),
		newFile("npm credentials", "/.npmrc", `_auth(?:Token)?=`),
		newFile("a private key", "/id_rsa /id_ed25519 .key .pem", `^-----BEGIN [A-Z ]*PRIVATE KEY`),
		newFile("WordPress settings", "/wp-config.", `define\(\s*.DB_PASSWORD`),
		newFile("settings with a password", "/database.yml /docker-compose. /config.y /config.ini /settings.py /secrets.y",
			`(?im)^[\s-]*\w*(?:password|secret_key)\w* ?[:=] ?[^\s$<{]`),
		// The digit tells a value from a label in a file of translations.
		newFile("settings with a password", "/config.json /settings.json /secrets.json /credentials.json",
			`(?i)"\w*(?:password|secret|secret_?key)"\s*:\s*"(?:[^\s"$<{][^\s"]*)?\d[^\s"]*"`),
	}
	repositoryFiles = []sensitiveFile{
		newFile("a file of a Git repository", "/.git/", `^ref: refs/|^\[core\]|^[0-9a-f]{40}\b`),
	}
	sourceFiles = []sensitiveFile{
		newFile("PHP source code", ".php .inc", `^<\?php\s`),
		newFile("a database dump", ".sql", `(?m)^-- (?:MySQL|MariaDB|PostgreSQL database|phpMyAdmin SQL) [dD]ump`),
	}
)

func servedFile(files []sensitiveFile) func(*exchange) []hit {
	return func(x *exchange) []hit {
		if x.status/100 != 2 || x.isStatic() {
			return nil
		}
		name := strings.ToLower(httpmsg.Unescape(x.path, false))
		for _, f := range files {
			if !containsAny(name, f.names...) || endsInAny(name, ".example", ".sample", ".dist", ".template", ".md", ".html") {
				continue
			}
			start := startOf(x.body, 4096)
			if match := f.content.Find(start); match != nil && (!x.isPage() || !looksLikeHTML(start)) {
				return inResponse(string(match), "The response has the name and the content of "+f.what+".")
			}
		}
		return nil
	}
}

func looksLikeHTML(start []byte) bool {
	return start[0] == '<' && !startsWithAny(string(start), "<?php", "<?xml", "<configuration")
}

var debugPages = []signature{
	newSignature("phpinfo", "phpinfo()</title>", `<title>(?:PHP [\d.]+\S* - )?phpinfo\(\)</title>`),
	newSignature("Apache's status page", "<h1>Apache Server Status", `<h1>Apache Server Status for `),
}

var debugErrors = []signature{
	newSignature("Django's debug page", "<code>DEBUG = True</code>", `seeing this error because you have <code>DEBUG = True</code>`),
	newSignature("the Werkzeug debugger", "Werkzeug Debugger</title>", `Werkzeug Debugger</title>`),
	newSignature("Rails's debug page", "<title>Action Controller", `<title>Action Controller: Exception caught`),
}

func debugPage(x *exchange) []hit {
	if !x.isPage() {
		return nil
	}
	name, quote := firstSignatureIn(debugPages, startOf(x.body, 4096))
	if x.status/100 >= 4 {
		name, quote = firstSignatureIn(debugErrors, x.body)
	}
	if name == "" {
		return nil
	}
	return []hit{{name: name, part: finding.Response, quote: quote, observed: "The response is " + name + "."}}
}

var listingTitle = regexp.MustCompile(`(?i)<title>(?:Index of|Directory listing for|listing directory) \[?(/[^<\]]*)|` +
	`\[To Parent Directory\]</a>`)

func directoryListing(x *exchange) []hit {
	start := startOf(x.body, 1024)
	if !x.isOK() || !x.isPage() || !containsAny(string(start), "Index of /", "irectory") {
		return nil
	}
	m := listingTitle.FindSubmatch(start)
	// An article about listings has such a title too, but not for its own folder.
	if m == nil || m[1] != nil && path.Base(httpmsg.Unescape(string(m[1]), false)) != path.Base(httpmsg.Unescape(x.path, false)) {
		return nil
	}
	return inResponse(string(m[0]), "The server lists the files of a folder.")
}

func sourceMap(x *exchange) []hit {
	if !x.isOK() || !strings.HasSuffix(x.path, ".map") || x.isPage() || !gjson.GetBytes(x.body, "sourcesContent.0").Exists() {
		return nil
	}
	return inResponse(`"sourcesContent"`, "A source map holds the original code.")
}

func sourceMapLink(x *exchange) []hit {
	if !x.isOK() || !x.isScript() {
		return nil
	}
	if line := headerLine(x.response, "SourceMap"); line != "" {
		return inResponse(line, "A script's SourceMap header names its map.")
	}
	// Build tools that write such comments contain the text too, but not as their last line.
	code := bytes.TrimSpace(x.body)
	if last := code[bytes.LastIndexByte(code, '\n')+1:]; bytes.HasPrefix(last, []byte("//# sourceMappingURL=")) {
		return inResponse(string(last[:min(len(last), maxQuote)]), "A script ends by naming its source map.")
	}
	return nil
}

func introspection(x *exchange) []hit {
	if !x.isOK() || !x.isJSON() || strings.HasSuffix(x.path, ".json") ||
		!bytes.Contains(startOf(x.body, 200), []byte(`"__schema"`)) {
		return nil
	}
	if !gjson.GetBytes(x.body, "data.__schema").IsObject() && !gjson.GetBytes(x.body, "0.data.__schema").IsObject() {
		return nil
	}
	return inResponse(`"__schema"`, "The server answers an introspection query with its schema.")
}

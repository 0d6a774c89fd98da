package local

import (
	"bytes"
	"path"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"belay/internal/finding"
	"belay/internal/httpmsg"
	"belay/internal/lazyregexp"
)

func exposureChecks() []check {
	const readFile = "Read the file in the response. Repeat the request with no login, to see who else can."
	const noMaps = "Leave source maps out of what is deployed, or serve them only to staff."
	return []check{{
		id: "settings-file", title: "Settings file exposed",
		severity: finding.High, cwe: 538, confidence: 90,
		looksFor: "A file such as .env, web.config or .htpasswd, known by both its name and its content",
		impact: "Such files hold passwords and keys. Whoever can fetch this one can use them against the application and its " +
			"services.",
		step:   readFile,
		fix:    "Move the file out of the web root, and change every secret in it.",
		isFile: true,
		run:    servedFile(settingsFiles),
	}, {
		id: "repository", title: "Git repository exposed",
		severity: finding.High, cwe: 527, confidence: 95, wholeHost: true,
		looksFor: "A file of a .git folder, known by both its name and its content",
		impact: "The application's source code and its history can usually be rebuilt from this folder, with any secrets " +
			"that were ever committed.",
		step:   readFile,
		fix:    "Deploy without the .git folder, and change every secret in its history.",
		isFile: true,
		run:    servedFile(repositoryFiles),
	}, {
		id: "source-code", title: "Server code or a database dump exposed",
		severity: finding.Medium, cwe: 540, confidence: 85,
		looksFor: "PHP that was sent instead of run, as from a backup copy, or an SQL dump",
		impact:   "Source code and dumps show how the application works, and often hold passwords or users' data.",
		step:     readFile,
		fix:      "Keep backups and dumps out of the web root.",
		isFile:   true,
		run:      sourceFile,
	}, {
		id: "debug-page", title: "Debug page exposed",
		severity: finding.Medium, cwe: 489, confidence: 90, wholeHost: true,
		looksFor: "phpinfo, Apache's status page, or the debug page of Django, Werkzeug or Rails",
		impact:   "The page shows settings, file paths and other internals that help an attacker, and can include secrets.",
		step:     "Read the page in the response. Repeat the request with no login, to see who else can.",
		fix:      "Switch debugging off, and remove status pages or put them behind a login.",
		isFile:   true,
		run:      debugPage,
	}, {
		id: "directory-listing", title: "Directory listing",
		severity: finding.Low, cwe: 548, confidence: 95, perCause: "host",
		looksFor: "A web server's own index of a folder",
		impact:   "Visitors can find files that nothing links to, such as backups and uploads.",
		step:     "Read the list of files in the response.",
		fix:      "Switch automatic indexes off.",
		isFile:   true,
		run:      directoryListing,
	}, {
		id: "source-map", title: "Source map exposed",
		severity: finding.Low, cwe: 540, confidence: 90, wholeHost: true,
		looksFor: "A source map that holds the original code",
		impact:   "The original code, with its comments, makes hidden routes and flaws easier to find.",
		step:     "Find the original code under sourcesContent in the response.",
		fix:      noMaps,
		isFile:   true,
		run:      sourceMap,
	}, {
		id: "source-map-link", kind: "source-map", title: "Script names a source map",
		severity: finding.Info, cwe: 540, confidence: 40, wholeHost: true,
		looksFor: "A script that ends with a sourceMappingURL, or has a SourceMap header",
		impact:   "If the map is served, it shows the original code with its comments.",
		step:     "Ask for the map that the script names, and see whether it is served.",
		fix:      noMaps,
		run:      sourceMapLink,
	}, {
		id: "graphql-introspection", title: "GraphQL introspection is on",
		severity: finding.Low, cwe: 200, confidence: 95,
		looksFor: "An answer that holds a GraphQL schema",
		impact:   "The schema lists every query and mutation, also those that the application never shows.",
		step:     "Read the schema in the response.",
		fix:      "Switch introspection off, unless the API is public.",
		fixShows: whileThePageExists,
		run:      introspection,
	}}
}

// A sensitiveFile is recognised by both its name and its content, since many sites answer every path with their front page.
type sensitiveFile struct {
	what    string
	names   []string // the path must contain one of these
	content func() *regexp.Regexp
}

func newFile(what, names, content string) sensitiveFile {
	return sensitiveFile{what: what, names: strings.Fields(names), content: lazyregexp.New(content)}
}

var (
	settingsFiles = []sensitiveFile{
		newFile("environment variables", ".env", `(?m)^(?:export )?[A-Z][A-Z0-9_]+ ?=`),
		newFile("IIS settings", "/web.config", `<configuration[\s>]`),
		newFile("a Java deployment descriptor", "/web-inf/web.xml", `<web-app[\s>]`),
		newFile("ASP.NET settings", "/appsettings.", `"ConnectionStrings"`),
		newFile("Spring settings", "/application. /application-", `(?m)^spring[.:]`),
		newFile("the settings of a Spring application", "/env", `"propertySources"\s*:`),
		newFile("password hashes", "/.htpasswd", `(?m)^[\w.-]+:(?:\$|\{SHA\})`),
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
		newFile("part of a Git repository", "/.git/", `^ref: refs/|^\[core\]|^[0-9a-f]{40}\b`),
	}
	sourceFiles = []sensitiveFile{
		newFile("PHP source code", ".php .inc", `^<\?php\s`),
		newFile("a database dump", ".sql", `(?m)^-- (?:MySQL|MariaDB|PostgreSQL database|phpMyAdmin SQL) [dD]ump`),
	}
)

func servedFile(files []sensitiveFile) func(*exchange) []hit {
	return func(x *exchange) []hit {
		if x.status/100 != 2 || x.isStatic() || isUsersFile(x) {
			return nil
		}
		name := strings.ToLower(httpmsg.Unescape(x.path, false))
		for _, f := range files {
			if !containsAny(name, f.names...) || endsInAny(name, ".example", ".sample", ".dist", ".template", ".md", ".html") {
				continue
			}
			start := startOf(x.body, 4096)
			if match := f.content().Find(start); match != nil && (!x.isPage() || !looksLikeHTML(start)) {
				return inResponse(string(match), "The server hands out a file that holds "+f.what+".")
			}
		}
		return nil
	}
}

// sourceFile leaves out a file of settings, which has a graver finding of its own.
func sourceFile(x *exchange) []hit {
	hits := servedFile(sourceFiles)(x)
	if hits != nil && servedFile(settingsFiles)(x) != nil {
		return nil
	}
	return hits
}

// isUsersFile reports whether the application serves the file on purpose, as an upload or from a repository that it hosts.
func isUsersFile(x *exchange) bool {
	return containsAny(x.path, "/raw/", "/blob/", "/attachments/") ||
		strings.Contains(x.lowerHeader("Content-Disposition"), "filename") && containsAny(x.path, "/media/", "/download", "/uploads/")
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
	return []hit{{name: name, part: finding.Response, quote: quote, observed: "The server shows " + name + "."}}
}

var listingTitle = lazyregexp.New(`(?i)<title>(?:Index of|Directory listing for|listing directory) \[?(/[^<\]]*)|` +
	`\[To Parent Directory\]</a>`)

func directoryListing(x *exchange) []hit {
	start := startOf(x.body, 1024)
	if !x.isOK() || !x.isPage() || !containsAny(string(start), "Index of /", "irectory") {
		return nil
	}
	m := listingTitle().FindSubmatch(start)
	// An article about listings has such a title too, but not for its own folder.
	if m == nil || m[1] != nil && path.Base(httpmsg.Unescape(string(m[1]), false)) != path.Base(httpmsg.Unescape(x.path, false)) {
		return nil
	}
	return []hit{{
		cause: "automatic indexes", part: finding.Response, quote: string(m[0]), observed: "The server lists the files of a folder.",
	}}
}

func sourceMap(x *exchange) []hit {
	if !x.isOK() || !strings.HasSuffix(x.path, ".map") || x.isPage() || !gjson.GetBytes(x.body, "sourcesContent.0").Exists() {
		return nil
	}
	return inResponse(`"sourcesContent"`, "The server hands out a source map that holds a script's original code.")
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
		return inResponse(string(last[:min(len(last), maxQuote)]), "A script names its source map in its last line.")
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

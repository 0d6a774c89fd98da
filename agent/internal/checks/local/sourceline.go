package local

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"belay/internal/lazyregexp"
)

// sourceExtensions lists the source files of each language that has a signature in traces.
var sourceExtensions = map[string][]string{
	"Python": {".py"}, "Go": {".go"}, "Java": {".java"}, "Kotlin": {".kt"}, "Node.js": {".ts", ".js", ".mjs", ".cjs"},
	".NET": {".cs", ".vb"}, "PHP": {".php"}, "Ruby": {".rb"},
}

// lineNumber matches what follows a file's name in a frame, in plain text, HTML or JSON.
var lineNumber = lazyregexp.New(`^(?:(?:\\?"|&quot;|&#34;), line |(?:</b>)? on line (?:<b>)?|:line |[:(])(\d{1,7})`)

var (
	libraryFolders  = strings.Fields(`-packages/ /lib/python node_modules/ /vendor/ /gems/ /lib/ruby/ /go/src/ /pkg/mod/`)
	libraryPackages = strings.Fields(`java. javax. jakarta. jdk. sun. com.sun. kotlin. org.apache. org.springframework.
		org.hibernate. org.eclipse. org.postgresql. org.sqlite. org.h2. com.mysql. com.fasterxml. oracle.`)
)

// A frame is one line of a stack trace.
type frame struct {
	at        int
	source    string // the file and the line, as in /app/cart.py:12
	cause     string // the file and the function, which outlast an edit of the file; source if no function is named
	inLibrary bool
}

// failingFrame returns the frame that failed, for a trace that begins near an offset. That is the innermost frame of the
// application's own code, or else the innermost of all. It is zero for a trace that names no file.
func failingFrame(language string, body []byte, start int) frame {
	const before, after = 300, 32 << 10
	trace := body[max(0, start-before):min(len(body), start+after)]
	var frames []frame
	for _, extension := range sourceExtensions[language] {
		frames = append(frames, framesIn(trace, extension)...)
	}
	if len(frames) == 0 {
		return frame{}
	}
	slices.SortFunc(frames, func(a, b frame) int { return a.at - b.at })
	if language == "Python" { // it alone prints the innermost frame last
		slices.Reverse(frames)
	}
	return frames[max(0, slices.IndexFunc(frames, func(f frame) bool { return !f.inLibrary }))]
}

// framesIn returns the frames of a trace that name a file with an extension.
func framesIn(trace []byte, extension string) (frames []frame) {
	const most, longestEnd = 200, 40
	for end := 0; len(frames) < most; {
		i := bytes.Index(trace[end:], []byte(extension))
		if i < 0 {
			break
		}
		end += i + len(extension)
		number := lineNumber().FindSubmatch(trace[end:min(len(trace), end+longestEnd)])
		if number == nil {
			continue
		}
		start := startOfName(trace, end)
		file := strings.ReplaceAll(strings.ReplaceAll(string(trace[start:end]), `\/`, "/"), `\\`, `\`)
		var method string // Java names it before the file, in place of a folder
		if start > 0 && trace[start-1] == '(' {
			method = string(trace[startOfName(trace, start-1) : start-1])
		}
		inLibrary := containsAny(strings.ReplaceAll(file, `\`, "/"), libraryFolders...) || startsWithAny(method, libraryPackages...)
		f := frame{at: start, source: file + ":" + string(number[1]), inLibrary: inLibrary}
		f.cause = f.source
		if function := cmp.Or(method, functionAround(trace[:start], trace[end+len(number[0]):])); isOwnName(function) {
			f.cause = file + " in " + function
		}
		frames = append(frames, f)
	}
	return frames
}

var (
	// functionBefore matches the end of what precedes a file's name in Node.js, .NET and Go.
	functionBefore = lazyregexp.New(`\bat (?:async |new )?([\w.$<>]+)(?: \(|\([^()]*\) in )$|` +
		`(\w+\.[\w.(*)]+)\([^()]*\)\r?\n\t$`)
	// functionAfter matches what follows a line's number in Python and Ruby.
	functionAfter = lazyregexp.New(`^(?:, in |:in (?:\x60|'|&#39;))([\w.#]+)`)
)

// functionAround returns the function that a frame names before its file or after its line, or "". PHP names only the one
// that the line calls.
func functionAround(before, after []byte) string {
	const longest = 200
	if m := functionAfter().FindSubmatch(after[:min(len(after), longest)]); m != nil {
		return string(m[1])
	}
	if m := functionBefore().FindSubmatch(before[max(0, len(before)-longest):]); m != nil {
		return string(m[1]) + string(m[2])
	}
	return ""
}

// isOwnName reports whether a name tells a function from the others of its file, as that of a closure does not.
func isOwnName(function string) bool {
	return function != "" && function != "block" && !strings.Contains(function, "<anonymous>")
}

// startOfName returns where the name of a file or a method starts, given its end.
func startOfName(text []byte, end int) int {
	const longest = 160
	start := end
	for start > max(0, end-longest) && (isTokenByte(text[start-1]) || strings.IndexByte(`/\:@$~`, text[start-1]) >= 0) {
		start--
	}
	// In JSON, a line break and a tab are spelled with the characters of a path.
	for bytes.HasPrefix(text[start:end], []byte(`\n`)) || bytes.HasPrefix(text[start:end], []byte(`\t`)) {
		start += 2
	}
	return start
}

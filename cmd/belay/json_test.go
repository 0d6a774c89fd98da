package main

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"belay/internal/audit"
	"belay/internal/report"
	"belay/internal/store"
	"belay/internal/users"
)

// jsonRecords returns what each command prints with --json.
func jsonRecords() map[string]reflect.Type {
	records := map[string]reflect.Type{
		"belay access":            reflect.TypeFor[accessRecord](),
		"belay audit bundle":      reflect.TypeFor[bundleRecord](),
		"belay audit show":        reflect.TypeFor[audit.Record](),
		"belay audit verify":      reflect.TypeFor[audit.Verdict](),
		"belay doctor":            reflect.TypeFor[doctorRecord](),
		"belay endpoints":         reflect.TypeFor[endpointRecord](),
		"belay engagement delete": reflect.TypeFor[engagementRecord](),
		"belay engagement list":   reflect.TypeFor[store.Engagement](),
		"belay engagement rotate": reflect.TypeFor[engagementRecord](),
		"belay findings":          reflect.TypeFor[report.Entry](),
		"belay forget":            reflect.TypeFor[forgetRecord](),
		"belay history":           reflect.TypeFor[historyRecord](),
		"belay import":            reflect.TypeFor[importRecord](),
		"belay link":              reflect.TypeFor[linkRecord](),
		"belay notes":             reflect.TypeFor[noteRecord](),
		"belay notes add":         reflect.TypeFor[changedNoteRecord](),
		"belay notes delete":      reflect.TypeFor[changedNoteRecord](),
		"belay scan":              reflect.TypeFor[report.Entry](),
		"belay secret set":        reflect.TypeFor[secretRecord](),
		"belay show":              reflect.TypeFor[showRecord](),
		"belay sync":              reflect.TypeFor[importRecord](),
		"belay tools":             reflect.TypeFor[toolRecord](),
		"belay users":             reflect.TypeFor[userRecord](),
		"belay version":           reflect.TypeFor[versionRecord](),
	}
	for _, correction := range users.Commands() {
		records["belay users "+correction.Name] = reflect.TypeFor[userRecord]()
	}
	return records
}

// printsNoRecords says why each of the other commands has no --json.
func printsNoRecords() map[string]string {
	return map[string]string{
		"belay":            "it opens the screen",
		"belay ask":        "it prints a model's prose",
		"belay redact":     "it prints its input, in that input's format",
		"belay serve":      "it speaks MCP, or prints a token or a client's set-up in that client's format",
		"belay audit":      "it only groups other commands",
		"belay engagement": "it only groups other commands",
		"belay secret":     "it only groups other commands",
	}
}

func TestEveryCommandHasJSONOrAReason(t *testing.T) {
	records, reasons := jsonRecords(), printsNoRecords()
	for _, command := range withDescendants(newRoot(&globalFlags{})) {
		path := command.CommandPath()
		hasFlag := command.LocalNonPersistentFlags().Lookup("json") != nil
		if hasRecord, hasReason := records[path] != nil, reasons[path] != ""; hasFlag != hasRecord || hasFlag == hasReason {
			t.Errorf("%s needs either --json and a line in jsonRecords, or a reason in printsNoRecords", path)
		}
		delete(records, path)
		delete(reasons, path)
	}
	if len(records)+len(reasons) > 0 {
		t.Errorf("these commands are gone: %v %v", records, reasons)
	}
}

// wantRecords is the script command "records belay ARGS...". It runs the command with --json, and wants some lines, each of
// which is an object with only the fields of that command's record.
func wantRecords(ts *testscript.TestScript, fails bool, args []string) {
	if err := ts.Exec(args[0], append(args[1:], "--json")...); (err != nil) != fails {
		ts.Fatalf("the command ended with %v", err)
	}
	command, _, err := newRoot(&globalFlags{}).Find(args[1:])
	ts.Check(err)
	known := map[string]bool{}
	for _, field := range reflect.VisibleFields(jsonRecords()[command.CommandPath()]) {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		known[name] = true
	}
	for line := range strings.SplitSeq(strings.TrimSuffix(ts.ReadFile("stdout"), "\n"), "\n") {
		var object map[string]any
		ts.Check(json.Unmarshal([]byte(line), &object))
		for name := range object {
			if !known[name] {
				ts.Fatalf("the field %q is not in the command's record", name)
			}
		}
	}
}

package burpapi

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"

	"belay/mcpclient"
)

// A toolError is an exception in Burp. Its words are kept out of the message,
// since they may quote the arguments.
type toolError struct{ words string }

func (toolError) Error() string {
	return "Burp reported an error; the extension's output in Burp has the details"
}

// Do runs, once, a tool that carries no request, with burp-ai-agent's argument
// names. A refusal or failure is an error, though Burp marks most as successes;
// no error quotes an argument.
func (c *Client) Do(ctx context.Context, tool string, arguments map[string]any) (string, error) {
	if _, carries := arguments["requests"]; carries || carrierOf(tool) < asRequests {
		return "", errors.New("a request goes to Burp only through Send or Stage")
	}
	e, err := c.using(ctx, tool)
	if err != nil {
		return "", err
	}
	return c.act(ctx, e, tool, arguments)
}

// using attaches, and returns the extension if it can run a tool.
func (c *Client) using(ctx context.Context, tool string) (*extension, error) {
	e, err := c.attach(ctx)
	if err != nil {
		return nil, err
	}
	return e, e.lacks(tool)
}

// act calls a tool that may change something. It is never repeated: Burp ignores
// a cancel, so a call with no answer may still run.
func (c *Client) act(ctx context.Context, e *extension, tool string, arguments map[string]any) (string, error) {
	if e.agent { // it would run the call and give the answer to whoever took the stream
		if err := c.heard(ctx); err != nil {
			return "", c.failed(ctx, err)
		}
	}
	text, err := c.call(ctx, e, tool, arguments)
	if errors.Is(err, mcpclient.ErrLost) {
		return "", fmt.Errorf("%w: Burp got the call but gave no answer, so it may be carried out yet; it is not retried", ErrOutcomeUnknown)
	}
	return text, err
}

// read calls a tool that changes nothing, with arguments that are belay's own.
func (c *Client) read(ctx context.Context, e *extension, tool string, arguments map[string]any) (string, error) {
	text, err := c.call(ctx, e, tool, arguments)
	for tries := 1; errors.Is(err, ErrBusy) && tries < 4; tries++ { // the extension has waited already
		text, err = c.call(ctx, e, tool, arguments)
	}
	exception, raised := errors.AsType[toolError](err)
	switch {
	case err != nil && ctx.Err() != nil:
		return "", ctx.Err()
	case errors.Is(err, mcpclient.ErrLost) && c.sole.taken.Load():
		return "", c.failed(ctx, errTaken)
	case errors.Is(err, mcpclient.ErrLost):
		return "", fmt.Errorf("the link to Burp at %s broke; see that Burp is still running", c.address)
	case raised:
		return "", fmt.Errorf("%s failed (%.200s): %w", tool, exception.words, err)
	}
	return text, err
}

func (c *Client) call(ctx context.Context, e *extension, tool string, arguments map[string]any) (string, error) {
	waiting := ctx
	if e.agent {
		var stop func()
		waiting, stop = c.whileHeard(ctx)
		defer stop()
	}
	result, err := c.mcp.Call(waiting, e.nameOf(tool), e.fit(tool, arguments))
	switch {
	case errors.Is(err, mcpclient.ErrLost):
		return "", err
	case err != nil:
		return "", c.failed(ctx, err)
	case result.IsError:
		return "", errorIn(result.Text, e.nameOf(tool))
	}
	if err := refusalIn(result.Text, tool); err != nil {
		return "", err
	}
	return result.Text, nil
}

// fit adds what must be present though it is optional, and for PortSwigger's
// extension, to which an unknown argument is an error, drops what it does not know.
func (e *extension) fit(tool string, given map[string]any) map[string]any {
	arguments := map[string]any{}
	switch {
	case strings.Contains(tool, "repeater") || strings.HasPrefix(tool, "intruder"):
		arguments["tabName"] = nil
	case tool == "scan_report":
		arguments["taskId"], arguments["allIssues"] = nil, false
	}
	maps.Copy(arguments, given)
	if arguments["tabName"] == "" {
		arguments["tabName"] = nil
	}
	if !e.agent {
		for _, name := range []string{"includeUnpreprocessedResponse", "insertionPoints", "mode", "options", "includeHttp", "secretKey"} {
			delete(arguments, name)
		}
	}
	return arguments
}

func denied(why string) error { return fmt.Errorf("%w, so nothing was sent: %s", ErrDenied, why) }

func errorIn(text, name string) error {
	switch starts := func(prefix string) bool { return strings.HasPrefix(text, prefix) }; {
	case starts("Tool disabled:"):
		return denied(name + " is switched off in burp-ai-agent; the tester can enable it in the extension's MCP tools")
	case starts("Unsafe mode is disabled"):
		return denied("burp-ai-agent's own unsafe mode is off; the tester can switch it on in the extension's MCP settings, or allow " + name + " there")
	case starts("Too many concurrent"):
		return ErrBusy
	case starts("Tool requires Burp Suite Professional"):
		return ErrProOnly
	case text == "Tool not found: "+name || text == "Tool "+name+" not found":
		return errors.New("the extension in Burp has just changed, so nothing was sent; try again")
	}
	return toolError{text}
}

// failures are answers of success that are none, by how they start.
var failures = []struct{ tools, start, meaning string }{
	{"editor_", "<No active editor>", "no message editor has the focus in Burp; the tester can click into one"},
	{"editor_set", "<Current editor is not editable>", "the editor that has the focus in Burp is read-only; the tester can click into another"},
	{"_options_get", `{"error":"failed to parse config json"}`, "the extension could not read Burp's settings; its output in Burp has the details"},
	{"scan_", "Task not found", "burp-ai-agent has no such task; use the id that starting it gave"},
	{"scan_report", "Provide taskId", "give a taskId, or set allIssues"},
	{"scan_report", "Error:", "burp-ai-agent refused the path; give one inside the home folder"},
	{"scan_audit", "Error:", "Burp started no audit of the requests; give their target"},
	{"issue_create", "Issue already exists", "Burp already has an issue of that name for that URL"},
	{"issue_create", "Invalid ", "Burp does not know that severity or confidence"},
	{"issue_create", "Error:", "Burp filed no issue; the extension's output in Burp has the details"},
}

func refusalIn(text, tool string) error {
	if tool == "ai_analyze" || tool == "editor_get" && text != "<No active editor>" { // these may say anything
		return nil
	}
	what, accessDenied := strings.CutSuffix(text, " access denied by Burp Suite")
	switch {
	case accessDenied && len(what) < 20:
		return fmt.Errorf(`access to the %s was %w; tick "Always allow %[1]s access" in its MCP tab`, what, ErrDenied)
	case text == "Send HTTP request denied by Burp Suite":
		return denied("the tester said no in Burp's own dialog, and can allow the host there")
	case strings.HasPrefix(text, "User has disabled configuration editing."):
		return denied(`the tester can tick "Enable tools that can edit your config" in Burp's MCP tab`)
	case strings.HasPrefix(text, "Refused: "):
		return denied("burp-ai-agent keeps to Burp's target scope; the tester can add the URL there, or switch that off in the extension's MCP settings")
	}
	for _, f := range failures {
		if strings.Contains(tool, f.tools) && strings.HasPrefix(text, f.start) {
			return errors.New(f.meaning)
		}
	}
	return nil
}

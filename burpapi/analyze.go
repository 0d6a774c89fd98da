package burpapi

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// errTruncated says that burp-ai-agent cut an answer.
var errTruncated = errors.New("the answer was cut at the extension's size limit; raise that in its MCP settings")

var truncated = regexp.MustCompile(`\.\.\. \(truncated \d+ bytes to \d+ bytes\)$`)

// Analyze asks Burp's AI, once, through the burp-ai-agent extension. A
// maxTokens of 0 leaves the length to Burp. With errTruncated, the answer's start is returned.
func (c *Client) Analyze(ctx context.Context, text string, maxTokens int) (string, error) {
	arguments := map[string]any{"text": text, "jsonMode": false}
	if maxTokens > 0 {
		arguments["maxOutputTokens"] = maxTokens
	}
	e, err := c.attach(ctx)
	if err == nil && !e.agent {
		return "", fmt.Errorf("the extension at %s is PortSwigger's MCP Server, which does not offer Burp's AI; attach burp-ai-agent, or use another backend", c.address)
	}
	if err == nil {
		text, err = c.act(ctx, e, "ai_analyze", arguments)
	}
	exception, raised := errors.AsType[toolError](err)
	switch {
	case err != nil && ctx.Err() != nil:
		return "", ctx.Err()
	case raised:
		return "", noAnswer(exception.words)
	case err != nil:
		return "", err
	}
	return answerIn(text)
}

func noAnswer(words string) error {
	return fmt.Errorf("no answer from Burp's AI (%.500s); see the extension's output and the AI credits in Burp", words)
}

// answerIn goes by the text, since the extension reports the AI's failures as successes.
func answerIn(text string) (string, error) {
	starts := func(prefix string) bool { return strings.HasPrefix(text, prefix) }
	switch {
	case starts("AI features unavailable:"):
		return "", fmt.Errorf(`AI is switched off in Burp (%.300s); tick "Use AI" for the extension in Burp's Extensions tab, or use another backend`, text)
	case starts("AI error:") || starts("AI tools not initialized.") || starts("AI request timed out after "):
		return "", noAnswer(text)
	}
	if at := truncated.FindStringIndex(text); at != nil {
		return text[:at[0]], errTruncated
	}
	return text, nil
}

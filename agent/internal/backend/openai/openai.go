// Package openai speaks OpenAI's two APIs: Chat Completions, as served by
// llama.cpp, Ollama, vLLM, LM Studio, OpenRouter and others, and Responses.
package openai

import (
	"errors"
	"io"
	"net/http"
	"path"
	"regexp"

	goopenai "github.com/sashabaranov/go-openai"
)

var reasoningModel = regexp.MustCompile(`^(?:o\d|gpt-(?:[5-9]|[12]\d|daybreak))`)

// reasons reports whether a model is one of OpenAI's that reason. They refuse a temperature.
func reasons(model string) bool { return reasoningModel.MatchString(path.Base(model)) }

// opened is go-openai's HTTP client. It answers with a stream that is open
// already, since that library would put the path after a query in base_url,
// drop opaque data, and refuse some models' names whatever the server.
type opened struct{ records io.Reader }

func (o opened) Do(*http.Request) (*http.Response, error) {
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(o.records)}, nil
}

func reading(records io.Reader) *goopenai.Client {
	options := goopenai.DefaultConfig("")
	options.HTTPClient = opened{records}
	return goopenai.NewClientWithConfig(options)
}

// each takes records until the stream ends or take says that it is done.
// They are raw because go-openai's types drop reasoning and opaque data.
func each(next func() ([]byte, error), take func([]byte) (done bool, err error)) error {
	for {
		record, err := next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if done, err := take(record); done || err != nil {
			return err
		}
	}
}

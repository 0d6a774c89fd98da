package main

import (
	"io"

	"belay/internal/jsonline"
)

func printJSON(out io.Writer, value any) error {
	line, err := jsonline.Marshal(value)
	if err == nil {
		_, err = out.Write(line)
	}
	return err
}

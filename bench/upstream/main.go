// Command upstream is the benchmark's stdio MCP server. It lists the tools of a
// file, and answers any call with its "text" argument, as quickly as it can.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"

	"toolcrib/internal/wire"
)

func main() {
	toolsFile := flag.String("tools", "", "a `file` with a JSON array of tools")
	startsFile := flag.String("starts", os.DevNull, "a `file` that gets a line at each start")
	flag.Parse()
	tools, err := os.ReadFile(*toolsFile)
	if err == nil {
		err = noteStart(*startsFile)
	}
	if err == nil {
		err = serve(tools)
	}
	if !errors.Is(err, io.EOF) {
		log.Fatal(err)
	}
}

func noteStart(path string) error {
	file, err := os.OpenFile(path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(file, os.Getpid())
	return errors.Join(err, file.Close())
}

func serve(tools []byte) error {
	in := wire.NewLineReader(os.Stdin, wire.MaxMessageBytes)
	for {
		line, err := in.Next()
		if err != nil {
			return err
		}
		request, err := wire.Parse(line)
		if err != nil {
			return err
		}
		if !request.IsRequest() {
			continue
		}
		if _, err := fmt.Printf(`{"jsonrpc":"2.0","id":%s,%s}`+"\n", request.ID, answer(request, tools)); err != nil {
			return err
		}
	}
}

func answer(request *wire.Message, tools []byte) string {
	switch request.Method {
	case "initialize":
		return `"result":{"protocolVersion":"2025-11-25","capabilities":{"tools":{}},"serverInfo":{"name":"upstream","version":"1"}}`
	case "ping":
		return `"result":{}`
	case "tools/list":
		return `"result":{"tools":` + string(tools) + `}`
	case "tools/call":
		return `"result":{"content":[{"type":"text","text":` + string(request.Fields.Object("arguments").Get("text")) + `}]}`
	}
	return `"error":{"code":-32601,"message":"Method not found"}`
}

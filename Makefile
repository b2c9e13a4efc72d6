PYTHON ?= python3

.PHONY: demo test lowest clean

demo test lowest:
	$(PYTHON) dev.py $@

clean:
	rm -rf .venv .tools build *.egg-info

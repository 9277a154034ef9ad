@echo off
rem `make train` and `make test` for Windows.
setlocal
cd /d "%~dp0"
if "%~1"=="train" set "EXTRAS=."
if "%~1"=="test" set "EXTRAS=.[dev,clients]"
if not defined EXTRAS echo usage: .\make train, or .\make test& exit /b 2

if not exist .venv\Scripts\python.exe python -m venv .venv
if not exist .venv\Scripts\python.exe py -m venv .venv
rem Not an editable install: Python 3.11 would misread its path in a folder whose name is not ASCII.
.venv\Scripts\python -m pip install --quiet --constraint constraints.txt "%EXTRAS%"
if errorlevel 1 exit /b 1
goto %~1

:train
.venv\Scripts\bigtwo train quick
exit /b %errorlevel%

:test
.venv\Scripts\ruff check .
if errorlevel 1 exit /b 1
.venv\Scripts\ruff format --check .
if errorlevel 1 exit /b 1
.venv\Scripts\mypy
if errorlevel 1 exit /b 1
.venv\Scripts\lint-imports
if errorlevel 1 exit /b 1
.venv\Scripts\pytest --numprocesses 2 --dist worksteal -m "not slow"
exit /b %errorlevel%

// Starts an MCP server through Winnow, or directly when Winnow is missing: the Windows equivalent of launcher.sh.
// A batch file would put every argument through cmd.exe. This is C# 5, which the compiler in Windows accepts.
using System;
using System.ComponentModel;
using System.Diagnostics;
using System.IO;
using System.Linq;
using System.Reflection;
using System.Runtime.InteropServices;
using System.Text.RegularExpressions;

public static class Launcher
{
    const int NotFound = 127;

    public static int Main(string[] args)
    {
        string bin = Path.GetDirectoryName(Assembly.GetExecutingAssembly().Location);
        string[] target = ReadTarget(Path.Combine(bin, "target"));
        if (target.Length >= 4 && target[0] == "1" && File.Exists(target[2]) && File.Exists(target[3]))
        {
            SaveVariable("NODE_OPTIONS");
            SaveVariable("ELECTRON_RUN_AS_NODE");
            Environment.SetEnvironmentVariable("ELECTRON_RUN_AS_NODE", "1");
            Environment.SetEnvironmentVariable("WINNOW_HOME", Path.GetDirectoryName(bin));
            return RunProgram(target[2], string.Join(" ", new[] { target[3], target[1] }.Concat(args).Select(QuoteArgument)));
        }

        string[] line = args.Skip(args.FirstOrDefault() == "--name" ? 2 : 0).SkipWhile(arg => arg != "--").Skip(1).ToArray();
        if (line.Length == 0)
            return ReportFailure("This server needs Winnow, which was moved or deleted. Open Winnow once, or remove the server.");
        string program = FindProgram(line[0]);
        if (program == null) return ReportFailure("The command \"" + line[0] + "\" was not found.");
        if (!Regex.IsMatch(program, @"\.(cmd|bat)$", RegexOptions.IgnoreCase))
            return RunProgram(program, string.Join(" ", line.Skip(1).Select(QuoteArgument)));

        // Only cmd.exe can run a batch file such as npx.cmd, as it did when the client started it.
        string batch = string.Join(" ", new[] { EscapeForCmd(program) }.Concat(line.Skip(1).Select(QuoteForBatch)));
        return RunProgram(Path.Combine(Environment.SystemDirectory, "cmd.exe"), "/d /s /c \"" + batch + "\"");
    }

    static string[] ReadTarget(string path)
    {
        try { return File.ReadAllLines(path); }
        catch (Exception) { return new string[0]; }
    }

    // The variable is meant for the server. Winnow restores it from the WINNOW_HELD_ copy.
    static void SaveVariable(string name)
    {
        Environment.SetEnvironmentVariable("WINNOW_HELD_" + name, Environment.GetEnvironmentVariable(name));
        Environment.SetEnvironmentVariable(name, null);
    }

    static string FindProgram(string command)
    {
        string path = Environment.GetEnvironmentVariable("PATH") ?? "";
        string[] directories = command.IndexOfAny(new[] { '/', '\\' }) >= 0 ? new string[0] : path.Split(Path.PathSeparator);
        // Node's directory has a shell script named npx beside npx.cmd, so the empty extension comes last.
        string[] extensions = { ".com", ".exe", ".bat", ".cmd", "" };
        return new[] { "" }.Concat(directories.Select(directory => directory.Trim('"') + Path.DirectorySeparatorChar))
            .SelectMany(directory => extensions.Select(extension => directory + command + extension))
            .Where(File.Exists).Select(Path.GetFullPath).FirstOrDefault();
    }

    // The inverse of how programs split a command line: backslashes count only before a quote.
    static string QuoteArgument(string arg)
    {
        if (Regex.IsMatch(arg, @"\A[^\s""]+\z")) return arg;
        return "\"" + Regex.Replace(arg, @"(\\*)(""|\z)", m => m.Groups[1].Value + m.Value.Replace("\"", "\\\"")) + "\"";
    }

    // A doubled quote keeps cmd.exe's count of quotes even, so the text stays quoted when the file passes it on.
    static string QuoteForBatch(string arg)
    {
        return EscapeForCmd("\"" + Regex.Replace(arg, @"(\\*)(""|\z)", "$1$1$2$2") + "\"");
    }

    static string EscapeForCmd(string text)
    {
        return Regex.Replace(text, @"[ ""%!^&|<>(),;=]", "^$0");
    }

    // Nothing is redirected: the child inherits the client's own pipes, and no byte passes through here.
    static int RunProgram(string program, string arguments)
    {
        try
        {
            Process child = Process.Start(new ProcessStartInfo(program, arguments) { UseShellExecute = false });
            if (Environment.OSVersion.Platform == PlatformID.Win32NT) AssignKillOnCloseJob(child);
            child.WaitForExit();
            return child.ExitCode;
        }
        catch (Win32Exception error)
        {
            return ReportFailure("\"" + program + "\" could not be started: " + error.Message);
        }
    }

    static int ReportFailure(string message)
    {
        Console.Error.WriteLine(message);
        return NotFound;
    }

    // A client can kill only the launcher, so the child joins a job object that closes with it. Its descendants break away.
    static void AssignKillOnCloseJob(Process child)
    {
        const int ExtendedLimits = 9, KillOnClose = 0x2000, SilentBreakaway = 0x1000, FlagsOffset = 16;
        byte[] limits = new byte[IntPtr.Size == 8 ? 144 : 112];
        BitConverter.GetBytes(KillOnClose | SilentBreakaway).CopyTo(limits, FlagsOffset);
        IntPtr job = CreateJobObjectW(IntPtr.Zero, IntPtr.Zero);
        if (SetInformationJobObject(job, ExtendedLimits, limits, limits.Length)) AssignProcessToJobObject(job, child.Handle);
    }

    [DllImport("kernel32")]
    static extern IntPtr CreateJobObjectW(IntPtr attributes, IntPtr name);

    [DllImport("kernel32")]
    static extern bool SetInformationJobObject(IntPtr job, int kind, byte[] information, int length);

    [DllImport("kernel32")]
    static extern bool AssignProcessToJobObject(IntPtr job, IntPtr process);
}

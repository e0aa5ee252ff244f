bypass:
  - name: Skip Windows GPU
    jobs: ["Windows-GPU / *"]
    when:
      label: "skip-ci: windows-gpu"
      by: ["role:maintain"]
never-bypass: ["Linux-x86 / *"]

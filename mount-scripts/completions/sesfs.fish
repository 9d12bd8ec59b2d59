# sesfs itself knows the candidates. Where it has none, file names are offered.
function __sesfs_candidates
    set -l words (commandline -opc)
    set -l typed (commandline -ct | string unescape)
    set -l found (sesfs --complete $words[2..] "$typed" 2>/dev/null)
    if set -q found[1]
        printf '%s\n' $found
    else
        __fish_complete_path "$typed"
    end
end
complete -c sesfs -f -a '(__sesfs_candidates)'
